package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/keywright/keywright/convert"
)

// A method is one way to widen the key.
type method struct {
	name string
	// lone says that the table has no children, and so no foreign keys.
	lone  bool
	widen func(context.Context) error
}

func (b *bench) methods() []method {
	methods := []method{{"convert", false, b.convert}, {"alter", false, b.alter}}
	if !b.postgres {
		methods = append(methods, method{"lone-convert", true, b.convert}, method{"lone-pt-osc", true, b.percona})
	}
	return methods
}

func (b *bench) convert(ctx context.Context) error {
	// The writers name their columns, so the swap may reorder them.
	_, err := convert.Execute(ctx, b.db, convert.Request{Table: parent, To: convert.BigInt}, convert.Options{Swap: true})
	if err != nil { // leave nothing that would keep the tables from being dropped
		_, _ = convert.Abort(context.WithoutCancel(ctx), b.db, convert.Request{Table: parent}, convert.Options{})
	}
	return err
}

// alter locks one table at a time, which gives the shortest stalls that plain statements can.
func (b *bench) alter(ctx context.Context) error {
	statements := []string{
		"ALTER TABLE " + child + " DROP CONSTRAINT " + reference,
		"ALTER TABLE " + parent + " ALTER id TYPE bigint",
		"ALTER TABLE " + child + " ALTER parent_id TYPE bigint",
		addReference + " NOT VALID",
		"ALTER TABLE " + child + " VALIDATE CONSTRAINT " + reference,
	}
	if !b.postgres {
		statements = []string{
			"ALTER TABLE " + child + " DROP FOREIGN KEY " + reference,
			"ALTER TABLE " + parent + " MODIFY id bigint NOT NULL AUTO_INCREMENT",
			"ALTER TABLE " + child + " MODIFY parent_id bigint NOT NULL",
			"SET foreign_key_checks = 0", addReference, "SET foreign_key_checks = 1",
		}
	}
	return b.exec(ctx, statements...)
}

// percona runs pt-online-schema-change with its defaults. The password goes in a file, not on the command line.
func (b *bench) percona(ctx context.Context) error {
	u, err := url.Parse(b.address)
	if err != nil || u.Host == "" {
		return errors.New("pt-online-schema-change needs --dsn as a mysql:// URL")
	}
	options, err := os.CreateTemp("", "keywright-*.cnf")
	if err != nil {
		return err
	}
	defer os.Remove(options.Name())
	password, _ := u.User.Password()
	fmt.Fprintf(options, "[client]\nuser=%q\npassword=%q\n", u.User.Username(), password)
	if err := options.Close(); err != nil {
		return err
	}
	target := fmt.Sprintf("F=%s,h=%s,D=%s,t=%s", options.Name(), u.Hostname(), strings.TrimPrefix(u.Path, "/"), parent)
	if u.Port() != "" {
		target += ",P=" + u.Port()
	}
	out, err := exec.CommandContext(ctx, "pt-online-schema-change", "--no-version-check", "--recursion-method=none", "--execute", //nolint:gosec // the user named the database
		"--alter", "MODIFY id bigint NOT NULL AUTO_INCREMENT", target).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/keywright/keywright/convert"
)

// A method is one way to widen the key.
type method struct {
	name  string
	widen func(context.Context, shape) error
}

func (b *bench) methods() []method {
	methods := []method{{"convert", b.convert}, {"alter", b.alter}}
	if !b.postgres {
		methods = append(methods, method{"pt-osc", b.percona})
	}
	return methods
}

func (b *bench) convert(ctx context.Context, s shape) error {
	request := convert.Request{Table: s.tables[0].name, To: convert.BigInt, Not: []string{"*"}}
	began := time.Now()
	_, err := convert.Execute(ctx, b.db, request, convert.Options{Replicas: b.replicas, Workers: b.workers, Observe: func(e convert.Event) {
		if e.Kind == convert.Started {
			fmt.Fprintf(b.steps, "  %7.2f s  %s\n", time.Since(began).Seconds(), e.Title)
		}
	}})
	if err != nil { // leave nothing that would keep the tables from being dropped
		_, _ = convert.Abort(context.WithoutCancel(ctx), b.db, request, convert.Options{})
	}
	return err
}

// oneByOne widens one table at a time, without the foreign keys. That gives a peer its shortest stalls.
func (b *bench) oneByOne(ctx context.Context, s shape, widen func(table, change string) error) error {
	if err := b.exec(ctx, b.dropReferences(s)...); err != nil {
		return err
	}
	for i, t := range s.tables {
		changes := map[bool][2]string{
			false: {"MODIFY id bigint NOT NULL AUTO_INCREMENT", "MODIFY parent_id bigint"},
			true:  {"ALTER id TYPE bigint", "ALTER parent_id TYPE bigint"},
		}
		if err := widen(t.name, changes[b.postgres][min(i, 1)]); err != nil {
			return err
		}
	}
	return b.exec(ctx, b.addReferences(s)...)
}

func (b *bench) alter(ctx context.Context, s shape) error {
	return b.oneByOne(ctx, s, func(table, change string) error { return b.exec(ctx, "ALTER TABLE "+table+" "+change) })
}

// percona runs pt-online-schema-change with its defaults. The password goes in a file, not on the command line.
func (b *bench) percona(ctx context.Context, s shape) error {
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
	return b.oneByOne(ctx, s, func(table, change string) error {
		target := fmt.Sprintf("F=%s,h=%s,D=%s,t=%s", options.Name(), u.Hostname(), strings.TrimPrefix(u.Path, "/"), table)
		if u.Port() != "" {
			target += ",P=" + u.Port()
		}
		out, err := exec.CommandContext(ctx, "pt-online-schema-change", "--no-version-check", "--recursion-method=none", "--execute", //nolint:gosec // the user named the database
			"--alter", change, target).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
}

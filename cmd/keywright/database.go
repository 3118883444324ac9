package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/keywright/keywright/internal/tools/dsn"
)

const registryDSNUsage = "the database, such as postgres://user:password@host/db (default $KEYWRIGHT_DSN)"

// createsFile annotates a command that may create a missing SQLite file. Other
// commands refuse to, because a mistyped name would become a second registry.
const createsFile = "createsFile"

// sendsScripts annotates a command that sends several statements at once.
const sendsScripts = "sendsScripts"

// databaseAddress returns --dsn if it was given, even empty, and otherwise
// KEYWRIGHT_DSN. An unset shell variable must not send a command to another database.
func databaseAddress(cmd *cobra.Command) string {
	if flag := cmd.Flag("dsn"); flag.Changed {
		return flag.Value.String()
	}
	return os.Getenv("KEYWRIGHT_DSN")
}

// withDatabase runs f on the command's database, and keeps the password out of its error.
func withDatabase(ctx context.Context, cmd *cobra.Command, f func(*sql.DB) error) error {
	address := databaseAddress(cmd)
	if address == "" {
		return errors.New("name the database with --dsn or KEYWRIGHT_DSN")
	}
	source, err := dsn.Parse(address)
	if err != nil {
		return err
	}
	if _, creates := cmd.Annotations[createsFile]; source.File != "" && !creates {
		if _, err := os.Stat(source.File); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: there is no such file; check its name and the working folder", source)
		}
	}
	if _, sends := cmd.Annotations[sendsScripts]; sends {
		source = source.Scripted()
	}
	db, err := source.Unprepared().Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := f(db); err != nil {
		return errors.New(source.Scrub(err.Error()))
	}
	return nil
}

package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/internal/lockstore"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

func doctorCommand() *cobra.Command {
	var o serveOptions
	cmd := doctor.Command(o.checks)
	cmd.PreRun = func(*cobra.Command, []string) { backend.SetLogger(slog.New(slog.DiscardHandler)) } // the report has the errors
	o.addFlags(cmd.Flags())
	return cmd
}

// checks validates the settings, and returns the checks of the stores that the strategy uses.
func (o *serveOptions) checks() ([]doctor.Check, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	others, err := o.guarding.checks(o.database)
	if err != nil {
		return nil, err
	}
	database, err := o.database.checks()
	return append(database, others...), err
}

func (g *guarding) checks(db database) (checks []doctor.Check, err error) {
	r, err := g.choose(db)
	if err != nil {
		return nil, err
	}
	if r.locked != nil {
		if err := g.defaultLocks(db); err != nil {
			return nil, err
		}
		if checks, err = lockstore.Config(g.locks).Checks(); err != nil {
			return nil, err
		}
	}
	if r.front != nil {
		server, err := redisOptions(g.redisURL)
		if err != nil {
			return nil, err
		}
		checks = append(checks, doctor.RedisFront(server))
	}
	return checks, nil
}

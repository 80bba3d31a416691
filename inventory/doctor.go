package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

func doctorCommand() *cobra.Command {
	var o serveOptions
	cmd := doctor.Command(func() ([]doctor.Check, error) {
		checks, err := o.checks()
		if server := o.readReplica.server; server != nil { // not among serve's checks, which readiness waits for
			checks = append(checks, doctor.MySQLReadReplica(server))
		}
		return checks, err
	})
	cmd.PreRun = func(*cobra.Command, []string) { backend.SetLogger(slog.New(slog.DiscardHandler)) } // the report has the errors
	o.addFlags(cmd.Flags())
	return cmd
}

// checks validates the settings, and returns the checks of the stores that the strategy uses.
func (o *serveOptions) checks() (_ []doctor.Check, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	if o.chosen, err = o.strategy.choose(o.database, o.serving.Listen); err != nil {
		return nil, err
	}
	others, err := o.chosen.Checks(o.strategy.Settings)
	if err != nil {
		return nil, err
	}
	uses := doctor.ForStock
	if o.chosen.UsesLocks && o.strategy.Locks.DSN == o.database.dsn {
		uses |= doctor.ForLocks
	}
	database, err := o.database.checks(uses)
	return doctor.Distinct(append(database, others...)), err
}

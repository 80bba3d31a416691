package main

import (
	"cmp"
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

// checks validates the settings, and returns the checks of the lock store. The embedded
// etcd has none, since lockd makes all of its settings itself.
func (o *serveOptions) checks() ([]doctor.Check, error) {
	o.locks.Backend = cmp.Or(o.locks.Backend, embedded)
	if err := o.validate(); err != nil || o.locks.Backend == embedded {
		return nil, err
	}
	return lockstore.Config(o.locks).Checks()
}

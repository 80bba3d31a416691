// Command inventory is a stock service that never oversells, however many
// replicas of it run.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for hosts that have no time zones of their own

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/pkg/config"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/version"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		relaxTimers()
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	backend.SetLogger(slog.Default())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if cmd, err := rootCommand().ExecuteContextC(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "inventory:", err)
		if cmd.Name() == doctor.CommandName {
			os.Exit(doctor.ExitStatus(err))
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	serve := serveCommand()
	root := &cobra.Command{
		Use:   "inventory",
		Short: "A stock service that never oversells",
		Long: `A stock service that never oversells, however many replicas of it run.

Every flag can also be set in the environment (--lock-ttl is INVENTORY_LOCK_TTL)
or in the --config file (ttl under lock).`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return config.Load(cmd.Flags(), "INVENTORY", serve.Flags())
		},
	}
	config.AddFlag(root.PersistentFlags())
	root.AddCommand(serve, doctorCommand(), migrateCommand(), auditCommand(), importCommand(), eventsCommand(), loadCommand())
	return root
}

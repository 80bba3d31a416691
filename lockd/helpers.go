package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/lockd/internal/supervise"
)

// runHelpers are the processes that run starts beside itself.
func runHelpers() []*cobra.Command {
	helper := func(name string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Args: args, Hidden: true, DisableFlagParsing: true,
			PersistentPreRun: func(*cobra.Command, []string) {}, // no setting may stop it
			RunE:             func(_ *cobra.Command, args []string) error { return run(args) },
		}
	}
	return []*cobra.Command{
		helper(supervise.WatchdogArg, cobra.ExactArgs(1), func(args []string) error { return supervise.Watch(args[0], os.Stdin) }),
		helper(supervise.StandInArg, cobra.MinimumNArgs(2), func(args []string) error {
			if err := supervise.StandIn(args); err != nil {
				return notStarted(err)
			}
			return nil
		}),
	}
}

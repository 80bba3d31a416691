// Command lockd gives fair, fenced locks to any language, over HTTP, and to the
// shell.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/lockd/internal/supervise"
	"github.com/lockstock/lockstock/pkg/config"
	"github.com/lockstock/lockstock/pkg/version"
)

// An exitError ends the program with a status of its own.
type exitError struct {
	supervise.Exit
	cause error // nil if there is nothing to say
}

func exitWith(status int, cause error) *exitError {
	return &exitError{supervise.Exit{Status: status}, cause}
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func main() {
	cmd, err := rootCommand().ExecuteContextC(context.Background())
	if err == nil {
		return
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = exitWith(1, err)
		switch cmd.Name() {
		case "run": // where 1 would pass for the command's
			exit.Status = exitFailed
		case doctor.CommandName:
			exit.Status = doctor.ExitStatus(err)
		}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "lockd:", exit.cause)
	}
	exit.Repeat()
}

func rootCommand() *cobra.Command {
	commands := []*cobra.Command{serveCommand(), doctorCommand(), runCommand(), lsCommand(), watchCommand(), releaseCommand()}
	root := &cobra.Command{
		Use:   "lockd",
		Short: "Fair, fenced locks for any language and the shell",
		Long: `Fair, fenced locks for any language and the shell.

Every flag can also be set in the environment (--lock-ttl is LOCKD_LOCK_TTL)
or in the --config file (ttl under lock).`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			var all []*pflag.FlagSet
			for _, c := range commands {
				all = append(all, c.Flags())
			}
			return config.Load(cmd.Flags(), "LOCKD", all...)
		},
	}
	config.AddFlag(root.PersistentFlags())
	root.AddCommand(append(commands, runHelpers()...)...)
	return root
}

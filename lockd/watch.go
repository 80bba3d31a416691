package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/lockd/internal/api"
	"github.com/lockstock/lockstock/pkg/lock"
)

func watchCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "watch NAME",
		Short: "Print a lock's holders, now and whenever they change",
		Long: `Print a line of JSON for a lock's present holders, and another whenever they change.

It may miss a short term, but always comes to the present one. Once it has printed
a line, it waits out any outage, and says so on standard error.`,
		Example: `  lockd watch scheduler | jq -r '.holders[0].owner // "nobody"'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("usage: lockd watch NAME")
			}
			locker, err := c.open()
			if err != nil {
				return err
			}
			defer locker.Close()
			var printed lock.State
			for status, err := range locker.Follow(cmd.Context(), args[0]) {
				switch {
				case errors.Is(err, lock.ErrUnavailable) && printed != "":
					fmt.Fprintf(cmd.ErrOrStderr(), "lockd: %v; asking again\n", err)
				case err != nil:
					return err
				case status.State() != printed:
					printed = status.State()
					if err := json.NewEncoder(cmd.OutOrStdout()).Encode(api.LockState{Status: status, State: printed}); err != nil {
						return err
					}
				}
			}
			return nil
		},
	}
	c.addFlags(cmd.Flags())
	return cmd
}

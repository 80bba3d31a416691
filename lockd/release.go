package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func releaseCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "release NAME",
		Short: "End the leases that hold a lock, by force",
		Long: `End the leases that hold a lock, by force, with all their other names.

The next waiter may start before the holders have heard.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			locker, err := c.open()
			if err != nil {
				return err
			}
			defer locker.Close()
			before, err := locker.List(cmd.Context(), name)
			if err != nil {
				return err
			}
			if err := locker.ForceRelease(cmd.Context(), name); err != nil {
				return err
			}
			// A name sorts before the others that begin with it.
			if len(before) == 0 || before[0].Name != name || len(before[0].Holders) == 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "Nobody held %s.\n", name)
				return nil
			}
			for _, h := range before[0].Holders {
				fmt.Fprintf(cmd.OutOrStdout(), "Released %s, which %s held.\n", name, h.Owner)
			}
			return nil
		},
	}
	c.addFlags(cmd.Flags())
	return cmd
}

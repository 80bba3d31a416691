package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/pkg/lock"
)

func lsCommand() *cobra.Command {
	var c client
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ls [PREFIX]",
		Short: "List who holds each lock, and who waits for it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			locker, err := c.open()
			if err != nil {
				return err
			}
			defer locker.Close()
			locks, err := locker.List(cmd.Context(), strings.Join(args, ""))
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string][]lock.Status{"locks": locks})
			}
			return printLocks(cmd.OutOrStdout(), locks, time.Now())
		},
	}
	c.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as GET /v1/locks does")
	return cmd
}

func printLocks(out io.Writer, locks []lock.Status, now time.Time) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tMODE\tOWNER\tAGE\tFENCE")
	row := func(name, state string, w lock.Waiter, fence string) {
		mode := string(w.Mode)
		if w.Permits > 0 {
			mode = fmt.Sprintf("1 of %d", w.Permits)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%v\t%s\n", name, state, mode, w.Owner, age(now.Sub(w.Since)), fence)
	}
	for _, l := range locks {
		for _, h := range l.Holders {
			row(l.Name, "holding", lock.Waiter{Owner: h.Owner, Mode: h.Mode, Permits: h.Permits, Since: h.Since}, fmt.Sprint(h.Fence))
		}
		for _, w := range l.Waiters {
			row(l.Name, "waiting", w, "-")
		}
	}
	return table.Flush()
}

// age rounds for reading. Another host's clock may be ahead of this one's.
func age(d time.Duration) time.Duration {
	if d < time.Second {
		return max(d, 0).Truncate(time.Millisecond)
	}
	return d.Truncate(time.Second)
}

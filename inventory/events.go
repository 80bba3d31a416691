package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

func eventsCommand() *cobra.Command {
	var (
		server serverFlags
		after  string
		follow bool
	)
	cmd := &cobra.Command{
		Use:   "events --server URL",
		Short: "Print the feed of changes, an event to a line",
		Long: `Print the feed of changes, an event to a line, in JSON as the service sends it.

It stops at the last event that there was when it started, unless it is to follow the
feed. To go on later, give the cursor of the last event that you handled to --after.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := server.client(1)
			if err != nil {
				return err
			}
			// This also keeps a mistyped URL from being taken for an outage.
			end, err := client.Events(cmd.Context(), inventoryclient.EventQuery{After: inventoryclient.Latest})
			if err != nil {
				return err
			}
			if after == inventoryclient.Latest {
				after = end.NextCursor
			}
			if follow {
				return followEvents(cmd.Context(), client, after, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			return printEvents(cmd.Context(), client, after, end.NextCursor, cmd.OutOrStdout())
		},
	}
	server.add(cmd.Flags())
	cmd.Flags().StringVar(&after, "after", "", "start after this `cursor`, or latest for now (default the oldest event that is kept)")
	cmd.Flags().BoolVar(&follow, "follow", false, "wait for more events, until interrupted")
	return cmd
}

// printEvents stops at the cursor end, for during a sale there is always another page.
func printEvents(ctx context.Context, client *inventoryclient.Client, after, end string, stdout io.Writer) error {
	for after != end {
		page, err := client.Events(ctx, inventoryclient.EventQuery{After: after})
		if err != nil || len(page.Events) == 0 {
			return err
		}
		for _, event := range page.Events {
			if err := printEvent(stdout, event); err != nil || event.Cursor == end {
				return err
			}
		}
		after = page.NextCursor
	}
	return nil
}

// followEvents waits out an outage, and takes an interrupt for its proper end.
func followEvents(ctx context.Context, client *inventoryclient.Client, after string, stdout, stderr io.Writer) error {
	for event, err := range client.Follow(ctx, inventoryclient.EventQuery{After: after}) {
		switch _, outage := errors.AsType[*inventoryclient.UnsettledError](err); {
		case errors.Is(err, context.Canceled):
		case outage:
			fmt.Fprintf(stderr, "warning: trying again after: %v\n", err)
		case err != nil:
			return err
		default:
			if err := printEvent(stdout, event); err != nil {
				return err
			}
		}
	}
	return nil
}

func printEvent(w io.Writer, event inventoryclient.Event) error {
	_, err := fmt.Fprintf(w, "%s\n", event.Raw)
	return err
}

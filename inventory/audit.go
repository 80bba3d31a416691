package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

func auditCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check that counts, ledger, orders, claims and bookings agree",
		Long: `Check that counts, ledger, orders, claims and bookings agree.

It reads one snapshot straight from the database, takes no lock and has no time
limit. It prints each violation, up to 1,000, and exits 1 if there is any.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if db.driver == "sqlite" && db.dsn == "" { // or a mistyped directory would pass as clean
				if _, err := os.Stat(db.defaultFile()); err != nil {
					return fmt.Errorf("there is no inventory in --data-dir: %w", err)
				}
			}
			store, err := db.open(cmd.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			violations, err := store.Audit(cmd.Context())
			if err != nil {
				return err
			}
			for _, v := range violations {
				fmt.Fprintf(cmd.OutOrStdout(), "%v: %s: %s\n", v.Resource, v.Rule, v.Detail)
			}
			if stock.Truncated(violations) {
				fmt.Fprintf(cmd.OutOrStdout(), "The audit stopped at %d violations, and there may be more.\n", len(violations))
			}
			if len(violations) > 0 {
				return fmt.Errorf("the audit failed; violations listed: %d", len(violations))
			}
			fmt.Fprintln(cmd.OutOrStdout(), "The audit is clean.")
			return nil
		},
	}
	db.addFlags(cmd.Flags())
	return cmd
}

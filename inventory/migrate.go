package main

import (
	"github.com/spf13/cobra"
)

func migrateCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's schema up to date, as serve does when it starts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := db.open(cmd.Context())
			if err != nil {
				return err
			}
			cmd.Println("The schema is up to date.")
			return store.Close()
		},
	}
	db.addFlags(cmd.Flags())
	return cmd
}

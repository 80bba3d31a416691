package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"github.com/lockstock/lockstock/internal/mysqlconn"
)

// migrateMySQL uses connections of its own, since a migration may be slow.
func migrateMySQL(ctx context.Context, cfg *mysql.Config) error {
	// An ALTER waits for the transactions that are open on its table, such as a backup's,
	// and sales wait behind it. It is better to give up and try again.
	cfg.Params["lock_wait_timeout"] = "1"
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close() // which frees the lock

	greeting, cancel := context.WithTimeout(ctx, 2*cfg.Timeout) // a frozen server still accepts
	defer cancel()
	conn, err := db.Conn(greeting)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Lock names span the server, and have at most 64 characters.
	const lockSchema = "SELECT GET_LOCK(LEFT(CONCAT('migrate ', DATABASE()), 64), ?)"
	var locked sql.Null[bool]
	if err := conn.QueryRowContext(ctx, lockSchema, int(migrationWait.Seconds())).Scan(&locked); err != nil {
		return err
	}
	if !locked.V {
		return fmt.Errorf("another replica has been migrating the schema for %v", migrationWait)
	}
	if err := refuseStrangers(ctx, conn); err != nil {
		return err
	}
	err = migrate(ctx, db, goose.DialectMySQL, "mysql")
	if mysqlconn.Number(err) == lockWaitTimeout {
		return fmt.Errorf("a backup or another long transaction is in the way; try again when it has ended: %w", err)
	}
	return err
}

// firstColumns has some of the columns that each table has had since it was made.
var firstColumns = map[string]string{
	"schema_migrations": "id, version_id, is_applied",
	"resources":         "name, revision, fence, settings",
	"ledger":            "resource, version, at_ms, entries",
	"orders":            "id, status, items, claim_id, created_ms",
	"holds":             "order_id, expires_ms, resources",
	"claims":            "id, coupon_id, user_id, created_ms",
	"bookings":          "id, calendar_id, slot_id, live_key",
	"answers":           "key_digest, fingerprint, outcome",
	"takeovers":         "resource, old_fence, new_fence",
	"identity":          "id",
	"user_orders":       "product_id, buyer_id, order_id",
	"slot_counts":       "calendar_id, day, slot_id, taken",
	"probe":             "id, writes",
	"erasure_steps":     "user_digest, key_digests, scanned",
	"stray_orders":      "created_ms, order_id",
	"ledger_deltas":     "resource, version, units",
	"feed_events":       "position, mark, body",
	"relay_hub":         "id, public_key, address",
	"relay_guests":      "public_key, at_ms",
	"feed_turn":         "id, turns",
	"feed_webhooks":     "name, lease_ms, position, mark",
}

// refuseStrangers finds a table that has the name of one of ours and belongs to another
// program. A migration would adopt it, since it must accept the tables that it made itself
// before it was interrupted.
func refuseStrangers(ctx context.Context, q querier) error {
	type column struct{ table, name string }
	columns := view[column]{
		query: "SELECT table_name, column_name FROM information_schema.columns",
		scan: func(rows scanner) (c column, err error) {
			err = rows.Scan(&c.table, &c.name)
			return c, err
		},
	}
	found := map[string][]string{}
	err := columns.each(ctx, q, func(c column) { found[c.table] = append(found[c.table], c.name) }, "WHERE table_schema = DATABASE()")
	if err != nil {
		return err
	}
	for _, table := range slices.Sorted(maps.Keys(firstColumns)) {
		has := found[table]
		lacks := func(name string) bool { return !slices.Contains(has, name) }
		// Anyone's table may have an id, but ours has nothing else.
		if has != nil && slices.ContainsFunc(strings.Split(firstColumns[table], ", "), lacks) || table == "identity" && len(has) > 1 {
			return fmt.Errorf("its table %q belongs to another program, and was left as it is: give the inventory a database of its own", table)
		}
	}
	return nil
}

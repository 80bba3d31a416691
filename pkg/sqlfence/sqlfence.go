// Package sqlfence makes a read-then-write on a row of your own MySQL or MariaDB
// table safe under a lease, even if the holder is frozen until its lease has ended.
//
// # Limits
//
//   - Every writer of a row must hold an exclusive lease on one and the same name,
//     and write through this package. Shared and semaphore leases have no order.
//   - Read after [Table.Claim], from the primary, and not in a transaction that
//     began before it. What was read earlier may be out of date.
//   - The table must be InnoDB, and the connections in autocommit, as is the default.
//   - A late write is refused once a later holder has claimed the row. Until then it
//     is accepted, which loses nothing: that holder will read it.
//   - Fences compare only within one lock store. If that is wiped or replaced, claims
//     may fail until [Table.Reset].
//
// # Why claim first
//
// It is not enough to check the fence at the write: holders 33 and 34 both read 1,
// 33 writes 2, 34 writes 2, and the fences rose. So a holder stores its fence before
// it reads, and its writes apply only while that fence is still there. No row lock is
// held in between, so a frozen holder blocks nobody.
//
// The table needs one more column:
//
//	ALTER TABLE accounts ADD fence BIGINT NOT NULL DEFAULT 0
package sqlfence

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/lock"
)

// ErrStale means that the row is not this holder's, and that nothing was written.
// Acquire a new lease, and start again from the claim.
var ErrStale = errors.New("fence is stale")

// A Table names a table of the connection's database, and two of its columns. The
// names are given unquoted.
type Table struct {
	Name  string
	Key   string // a unique column
	Fence string // a BIGINT column that nothing else writes
}

// A Row is one holder's claim on a row. It is safe for concurrent use.
type Row struct {
	db    *sql.DB
	table Table // quoted
	key   any
	fence lock.Fence
}

// Claim shuts all earlier holders out of the row whose key column equals key. The
// error matches [ErrStale] if a later holder has claimed it, and [sql.ErrNoRows] if
// there is no such row. Claiming again with the same fence changes nothing.
func (t Table) Claim(ctx context.Context, db *sql.DB, key any, fence lock.Fence) (*Row, error) {
	q, err := t.quoted()
	if err != nil {
		return nil, err
	}
	r := &Row{db: db, table: q, key: key, fence: fence}
	if fence <= 0 {
		return nil, r.fail(fmt.Errorf("%d is not a lease's fence", fence))
	}
	raise := q.expand("UPDATE %[1]s SET %[3]s = ? WHERE %[2]s = ? AND COALESCE(%[3]s, 0) < ?")
	if _, err := db.ExecContext(ctx, raise, fence, key, fence); err != nil {
		return nil, r.fail(err)
	}
	if err := r.verify(db.QueryRowContext(ctx, q.expand(selectFence), key)); err != nil {
		return nil, err
	}
	return r, nil
}

// Update applies assignments, such as "balance = ?", to the row, or returns
// [ErrStale]. They are SQL, so values belong in args. As with any statement, a
// broken connection leaves the outcome unknown.
func (r *Row) Update(ctx context.Context, assignments string, args ...any) error {
	// The line break keeps a trailing comment from swallowing the condition.
	//nolint:gosec // the names are quoted, and assignments is the caller's own SQL
	update := r.table.expand("UPDATE %[1]s SET ") + assignments + r.table.expand("\nWHERE %[2]s = ? AND %[3]s = ?")
	result, err := r.db.ExecContext(ctx, update, slices.Concat(args, []any{r.key, r.fence})...)
	if err != nil {
		return r.fail(err)
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return r.fail(err)
	}
	// MySQL does not count a row that already had these values. Fences only rise,
	// so if ours is there now, it was there then.
	return r.verify(r.db.QueryRowContext(ctx, r.table.expand(selectFence), r.key))
}

// Check is for writes that one [Row.Update] cannot make. If it returns nil, nobody
// else can claim the row until tx ends, so all that tx writes is safe. Otherwise roll
// back. A holder frozen inside tx blocks the next until the server's wait_timeout.
func (r *Row) Check(ctx context.Context, tx *sql.Tx) error {
	return r.verify(tx.QueryRowContext(ctx, r.table.expand(selectFence+" FOR UPDATE"), r.key))
}

// Reset forgets every row's fence, for when a new lock store counts from lower than
// the old one did. First stop every process that uses the old store: it could claim
// a row again.
func (t Table) Reset(ctx context.Context, db *sql.DB) error {
	q, err := t.quoted()
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, q.expand("UPDATE %[1]s SET %[3]s = 0")); err != nil {
		return fmt.Errorf("sqlfence: reset %s: %w", q.Name, err)
	}
	return nil
}

const selectFence = "SELECT COALESCE(%[3]s, 0) FROM %[1]s WHERE %[2]s = ?"

// verify returns nil if the answer to selectFence is the claim's own fence.
func (r *Row) verify(answer *sql.Row) error {
	var stored lock.Fence
	err := answer.Scan(&stored)
	switch {
	case err != nil:
	case stored > r.fence:
		err = fmt.Errorf("%w: %d is behind the row's %d (if the lock store was replaced, reset the table)", ErrStale, r.fence, stored)
	case stored < r.fence:
		err = fmt.Errorf("%w: the row has %d in place of %d: it was reset, or %s is not a BIGINT", ErrStale, stored, r.fence, r.table.Fence)
	}
	return r.fail(err)
}

// fail names the row in err, unless that is nil.
func (r *Row) fail(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlfence: row %#v of %s: %w", r.key, r.table.Name, err)
}

func (t Table) quoted() (Table, error) {
	if t.Name == "" || t.Key == "" || t.Fence == "" || strings.EqualFold(t.Key, t.Fence) {
		return Table{}, fmt.Errorf("sqlfence: %+v does not name a table and two different columns", t)
	}
	quote := func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	return Table{Name: quote(t.Name), Key: quote(t.Key), Fence: quote(t.Fence)}, nil
}

// expand fills in a statement: %[1]s is the table, %[2]s the key and %[3]s the fence.
func (t Table) expand(statement string) string { return fmt.Sprintf(statement, t.Name, t.Key, t.Fence) }

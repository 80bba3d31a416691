package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Write is a decided batch and its right to be committed.
type Write struct {
	Loaded  *Loaded
	Changes stock.Changes
	Fence   lock.Fence

	// Takeover lowers the fences that are above Fence, and records that. The
	// writer must have renewed its lease since Loaded was read: that shows the
	// higher fence to be from another life of the lock store, not a successor's.
	Takeover bool

	// Blind skips every check and overwrites what others wrote. It is the fault
	// that the unsafe strategies exist to show.
	Blind bool
}

// Commit applies a write in one transaction, if no resource that was loaded has
// changed since or has accepted a higher fence. It raises all their revisions.
//
// After any error but [ErrCommitUnknown], nothing was applied.
func (s *Store) Commit(ctx context.Context, w Write) error {
	// A fence changes only with its revision, so the one that was loaded is the
	// one that the transaction will meet.
	if w.Loaded.Fence() > w.Fence && !w.Takeover && !w.Blind {
		return ErrFenced
	}
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // If it fails, the connection is dropped, which rolls back too.

	for _, ins := range s.inserts(w) {
		if err := ins.run(ctx, tx, s.maxRows); err != nil {
			return s.explain(err)
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return nil
}

func (s *Store) explain(err error) error {
	if kind := s.classify(err); kind != nil {
		return fmt.Errorf("%w: %w", kind, err)
	}
	return err
}

// inserts returns the whole of a write. The resources come first and in order,
// so that a stale write stops early and two writes seldom deadlock.
func (s *Store) inserts(w Write) []insert {
	now := w.Loaded.Now.UnixMilli()
	guarded := insert{verb: "INSERT", table: "resources", columns: resourceColumns, tail: s.ifRevisionUnchanged()}
	entries := insert{verb: "INSERT", table: "ledger", columns: entryColumns + ", fence"}
	placed := insert{verb: "INSERT", table: "orders", columns: orderColumns}
	answered := insert{verb: "INSERT", table: "answers", columns: answerColumns + ", created_ms"}
	takeovers := insert{verb: "INSERT", table: "takeovers", columns: "resource, revision, after_version, old_fence, new_fence, at_ms"}
	if w.Blind {
		guarded.verb, guarded.tail, entries.verb = "REPLACE", "", "REPLACE"
	}

	for _, name := range slices.Sorted(maps.Keys(w.Changes.Products)) {
		old := w.Loaded.rows[name] // a new resource had revision 0
		row := resourceRow{Product: w.Changes.Products[name], revision: old.revision + 1, fence: w.Fence}
		guarded.add(resourceValues(&row))
		if w.Takeover && old.fence > row.fence {
			takeovers.add([]any{string(name), row.revision, old.Version, int64(old.fence), int64(row.fence), now})
		}
	}
	for i := range w.Changes.Entries {
		entries.add(entryValues(&w.Changes.Entries[i], w.Fence))
	}
	for i := range w.Changes.Orders {
		placed.add(orderValues(&w.Changes.Orders[i]))
	}
	for i := range w.Changes.Answers {
		answered.add(answerValues(&w.Changes.Answers[i], now))
	}
	return []insert{guarded, answered, entries, placed, takeovers}
}

// ifRevisionUnchanged is the check that makes the inventory safe. It turns the
// INSERT of resources into a compare-and-set of many rows at once: a row that is
// not at the revision just before the proposed one gets a NULL revision, which
// the table refuses. So does a row that appeared after it was found missing.
func (d *dialect) ifRevisionUnchanged() string {
	return d.upsert + d.overwrite("fence", "version", "stock", "held", "sold", "settings") +
		", revision = CASE WHEN revision + 1 = " + fmt.Sprintf(d.proposed, "revision") + " THEN revision + 1 END"
}

// overwrite returns the assignments of an upsert that take the columns' new values.
func (d *dialect) overwrite(columns ...string) string {
	return strings.Join(project(columns, func(c string) string { return " " + c + " = " + fmt.Sprintf(d.proposed, c) }), ",")
}

// An insert is rows for one table.
type insert struct {
	verb, table, columns, tail string
	rows                       [][]any
}

func (ins *insert) add(values []any) { ins.rows = append(ins.rows, values) }

func (ins *insert) run(ctx context.Context, tx *sql.Tx, maxRows int) error {
	for rows := range slices.Chunk(ins.rows, maxRows) {
		values := strings.Repeat(","+placeholders(len(rows[0])), len(rows))[1:]
		query := fmt.Sprintf("%s INTO %s (%s) VALUES %s %s", ins.verb, ins.table, ins.columns, values, ins.tail) //nolint:gosec // All are constants.
		if _, err := tx.ExecContext(ctx, query, slices.Concat(rows...)...); err != nil {
			return fmt.Errorf("writing %s: %w", ins.table, err)
		}
	}
	return nil
}

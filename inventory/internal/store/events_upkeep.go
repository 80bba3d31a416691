package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// rowsAtOnce bounds a transaction that numbers or prunes events.
const rowsAtOnce = 1000

// A stub is a row of events without its body.
type stub struct {
	id, n int64
	at    time.Time
}

var stubs = view[stub]{
	query: "SELECT id, n, at_ms FROM feed_events",
	scan: func(rows scanner) (s stub, err error) {
		err = rows.Scan(&s.id, &s.n, (*millis)(&s.at))
		return s, err
	},
}

// NumberEvents gives every event that was committed before the call its place in the feed, and
// returns the place after the last one.
//
// Ids and times are not in commit order: a slow transaction commits a low id after a reader has
// passed it. So rows are numbered only once they have committed, by one replica at a time. That
// touches no row that a sale needs.
func (s *Store) NumberEvents(ctx context.Context) (Cursor, error) {
	latest, waiting, err := s.feedEnd(ctx, s.reader)
	for err == nil && waiting {
		latest, waiting, err = s.numberSome(ctx)
	}
	return latest, s.explain(err)
}

func (s *Store) feedEnd(ctx context.Context, q querier) (latest Cursor, waiting bool, err error) {
	query := fmt.Sprintf("SELECT position, mark, EXISTS (SELECT 1 FROM feed_events %[1]s WHERE position = 0) FROM feed_events %[1]s ORDER BY position DESC LIMIT 1", s.byPosition())
	err = q.QueryRowContext(ctx, query).Scan(&latest.Position, &latest.Mark, &waiting)
	return latest, waiting, err
}

func (s *Store) numberSome(ctx context.Context) (latest Cursor, more bool, err error) {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return latest, false, err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit.

	// The transaction reads only once it has this row, and so sees what the last numberer did.
	if _, err := tx.ExecContext(ctx, "UPDATE feed_turn SET turns = turns + 1 WHERE id = 1"); err != nil {
		return latest, false, err
	}
	latest, waiting, err := s.feedEnd(ctx, tx)
	if err != nil || !waiting {
		return latest, false, err
	}
	rows, err := stubs.all(ctx, tx, s.byPosition()+" WHERE position = 0 ORDER BY id LIMIT ?", rowsAtOnce)
	if err == nil {
		latest, err = s.place(ctx, tx, rows, latest)
	}
	if err == nil {
		err = tx.Commit()
	}
	return latest, len(rows) == rowsAtOnce, err
}

// place puts rows after the latest, and returns the place after them.
func (d *dialect) place(ctx context.Context, tx *sql.Tx, rows []stub, latest Cursor) (Cursor, error) {
	latest.Mark = rand.Int64()
	var positions strings.Builder
	for _, row := range rows {
		latest.Position += row.n
		fmt.Fprintf(&positions, " WHEN %d THEN %d", row.id, latest.Position)
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("UPDATE feed_events %s SET mark = %d, position = CASE id%s END WHERE id IN (%s)", d.byKey, latest.Mark, &positions, idList(rows)))
	return latest, err
}

func idList(rows []stub) string {
	return strings.Join(project(rows, func(s stub) string { return fmt.Sprint(s.id) }), ",")
}

// PruneEvents deletes some of the oldest events, as far as they are older than age. It reports
// whether there may be more.
//
// It needs no transaction. A reader that comes between its two steps finds a gap, and is told so.
func (s *Store) PruneEvents(ctx context.Context, age time.Duration) (more bool, err error) {
	now, err := s.now(ctx, s.writer)
	if err != nil {
		return false, err
	}
	const first = " WHERE position > 0 ORDER BY position LIMIT ?"
	young := func(row stub) bool { return row.n > 0 && now.Sub(row.at) <= age }
	if rows, err := stubs.all(ctx, s.writer, s.byPosition()+first, 2); err != nil || len(rows) < 2 || young(rows[1]) {
		return false, err
	}
	old, err := stubs.all(ctx, s.writer, s.byPosition()+first, rowsAtOnce)
	if i := slices.IndexFunc(old, young); i >= 0 {
		old = old[:i]
	}
	if err != nil || len(old) < 2 {
		return false, err
	}
	last := len(old) - 1
	if _, err = s.writer.ExecContext(ctx, "UPDATE feed_events SET n = 0, body = ? WHERE id = ?", []byte{}, old[last].id); err == nil {
		_, err = s.writer.ExecContext(ctx, "DELETE FROM feed_events WHERE id IN ("+idList(old[:last])+")") //nolint:gosec // Only numbers.
	}
	return len(old) == rowsAtOnce, err
}

package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"
)

// A transaction is the write path's. It is not a [sql.Tx], which spends a round trip
// on BEGIN: each trip is time under the lock, and two waits for a processor.
type transaction struct {
	*sql.Conn
	dialect *dialect

	// Yet to be sent.
	texts []string
	rows  [][]any

	ended bool
}

// begin sends nothing yet. Flush before using the connection directly.
func (s *Store) begin(ctx context.Context) (*transaction, error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &transaction{Conn: conn, dialect: &s.dialect, texts: []string{s.beginWrite}}, nil
}

// run sends statements in as few round trips as the dialect allows.
func (t *transaction) run(ctx context.Context, statements []*statement) error {
	for _, st := range statements {
		for rows := range slices.Chunk(st.rows, t.dialect.maxRows) {
			if !t.dialect.multiStatement || len(t.rows)+len(rows) > t.dialect.maxRows {
				if err := t.flush(ctx); err != nil {
					return err
				}
			}
			t.texts, t.rows = append(t.texts, st.text(rows)), append(t.rows, rows...)
		}
	}
	return t.flush(ctx)
}

func (t *transaction) flush(ctx context.Context) error {
	if t.texts == nil {
		return nil
	}
	_, err := t.ExecContext(ctx, strings.Join(t.texts, ";"), slices.Concat(t.rows...)...)
	t.texts, t.rows = nil, nil
	return err
}

// commit is bounded by the connection's timeouts. To give up on it any sooner would
// only make its outcome unknown.
func (t *transaction) commit(ctx context.Context) error {
	_, err := t.ExecContext(context.WithoutCancel(ctx), "COMMIT")
	t.ended = err == nil
	return err
}

// close rolls back what is not committed. It may be called again.
func (t *transaction) close() {
	if !t.ended {
		t.ended = true
		if _, err := t.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			_ = t.Raw(func(any) error { return driver.ErrBadConn }) // drops the connection, which rolls back too
		}
	}
	_ = t.Close() // fails only if it is closed
}

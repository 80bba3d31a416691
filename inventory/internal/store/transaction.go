package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/internal/mysqlconn"
)

// packetSlack is room for BEGIN, the semicolons and the protocol's own bytes.
const packetSlack = 256

// A transaction is the write path's. It is not a [sql.Tx], which spends round trips on BEGIN
// and COMMIT: each trip is time under the lock, and two waits for a processor. It holds its
// statements back until something must be read, so most batches are written in one trip.
type transaction struct {
	*sql.Conn
	dialect *dialect

	// Yet to be sent.
	texts []string
	rows  [][]any
	bytes int

	ended bool
}

// begin sends nothing yet. Flush before executing on the connection directly.
func (s *Store) begin(ctx context.Context) (*transaction, error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &transaction{Conn: conn, dialect: &s.dialect, texts: []string{s.beginWrite}}, nil
}

// run adds statements, in as few round trips as the dialect and the server's packets allow.
// It leaves the last trip for later.
func (t *transaction) run(ctx context.Context, statements []*statement) error {
	room := t.dialect.maxBytes() - packetSlack
	for _, st := range statements {
		if err := st.encode(); err != nil {
			return err
		}
		frame := len(st.head) + len(st.tail)
		for rows := range chunks(st.rows, t.dialect.maxRows, room-frame, st.size) {
			bytes := frame
			for _, row := range rows {
				bytes += st.size(row)
			}
			if bytes > room {
				return fmt.Errorf("%w: a row of %d bytes is more than its max_allowed_packet", ErrRejected, bytes)
			}
			if !t.dialect.multiStatement || len(t.rows)+len(rows) > t.dialect.maxRows || t.bytes+bytes > room {
				if err := t.flush(ctx); err != nil {
					return err
				}
			}
			t.texts, t.rows, t.bytes = append(t.texts, st.text(rows)), append(t.rows, rows...), t.bytes+bytes
		}
	}
	return nil
}

func (t *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if len(t.texts) == 1 && t.rows == nil && t.dialect.multiStatement { // it is only the beginning
		query, t.texts = t.texts[0]+";"+query, nil
	}
	if err := t.flush(ctx); err != nil {
		return nil, err
	}
	return t.Conn.QueryContext(ctx, query, args...)
}

func (t *transaction) flush(ctx context.Context) error {
	if t.texts == nil {
		return nil
	}
	_, err := t.ExecContext(ctx, strings.Join(t.texts, ";"), slices.Concat(t.rows...)...)
	t.texts, t.rows, t.bytes = nil, nil, 0
	return err
}

// commit is bounded by the connection's timeouts. To give up on it any sooner would
// only make its outcome unknown.
func (t *transaction) commit(ctx context.Context) error {
	if !t.dialect.multiStatement {
		if err := t.flush(ctx); err != nil {
			return t.dialect.explain(err)
		}
	}
	alone := t.texts == nil
	t.texts = append(t.texts, "COMMIT")
	err := t.dialect.explain(t.flush(context.WithoutCancel(ctx)))
	t.ended = err == nil
	if err == nil || errors.Is(err, ErrDiskFull) || !alone && stoppedShort(err) {
		return err
	}
	return fmt.Errorf("%w: %v", ErrCommitUnknown, err) //nolint:errorlint // Whatever its kind, the outcome is unknown.
}

// close rolls back what is not committed. It may be called again.
func (t *transaction) close() {
	if !t.ended {
		t.ended = true
		if _, err := t.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			mysqlconn.Discard(t.Conn) // which rolls back too
		}
	}
	_ = t.Close() // fails only if it is closed
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/lockstock/lockstock/internal/mysqlconn"
)

// Ping returns nil if the database answers, is the primary and, as far as is known, takes
// writes. After [ErrNoWrites] it can still be read.
func (s *Store) Ping(ctx context.Context) error {
	conn, err := s.primary(ctx, s.pinger)
	if err != nil {
		return err
	}
	if err := conn.Close(); err != nil {
		return err
	}
	return s.settleDoubts(ctx)
}

// primary returns a connection to a server that is not read-only, or else [ErrReadOnly].
func (s *Store) primary(ctx context.Context, pool *sql.DB) (*sql.Conn, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// It reads a table, because a Galera node without a quorum answers whatever reads none.
	var readOnly bool
	if err = conn.QueryRowContext(ctx, "SELECT "+s.readOnly+" FROM identity").Scan(&readOnly); err == nil && readOnly {
		err = ErrReadOnly
	}
	if err != nil {
		mysqlconn.Discard(conn) // the address may lead to a new primary by now
		return nil, err
	}
	return conn, nil
}

// doubts counts the commits that have failed without a reason in their own rows, since the
// database was last seen to take a write.
//
// While there are any, each commit and each ping must first get a trial write through. That
// tells a full disk from one lost connection, and it bounds what a stalled server is sent.
// A commit that waits for a semi-synchronous replica keeps its session on the server after
// we hang up, so each further one would use up a connection. All trials write the same row:
// one stalls, and the rest time out on its lock and leave nothing behind.
type doubts struct {
	count   atomic.Int64
	probing chan struct{} // one trial at a time
}

// settleDoubts returns nil or [ErrNoWrites].
func (s *Store) settleDoubts(ctx context.Context) error {
	if s.doubts.count.Load() == 0 {
		return nil
	}
	err := s.explain(s.tryWriting(ctx))
	if err != nil && !errors.Is(err, ErrNoWrites) {
		return fmt.Errorf("%w: %v", ErrNoWrites, err) //nolint:errorlint // The trial's ErrBusy is not the caller's.
	}
	return err
}

func (s *Store) tryWriting(ctx context.Context) error {
	select {
	case s.doubts.probing <- struct{}{}:
		defer func() { <-s.doubts.probing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	before := s.doubts.count.Load()
	if before == 0 {
		return nil
	}
	_, err := s.pinger.ExecContext(ctx, s.probe)
	if err == nil {
		s.doubts.count.Add(-before)
	}
	return err
}

package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
)

// A store runs batches on one namespace, and keeps a view up to date. Only the courier's
// goroutine uses it.
type store struct {
	pool      *sql.DB
	namespace []byte
	view      *view

	seen     revision  // by the view; zero has it read afresh
	seenAt   time.Time // when that was
	writable bool      // whether a write has succeeded, and nothing has failed since
	tidyAt   time.Time // when the rows that this Driver last ended can be swept
}

// A receipt says what came of a batch.
type receipt struct {
	renewed  map[digest]time.Duration // with their TTLs
	released map[digest]bool
	runs     map[string]once.Run
}

// deliver runs the batch that take returns, which it asks for only once the server is
// within reach. The view is then no older than that batch.
func (s *store) deliver(ctx context.Context, take func() batch) (r receipt, err error) {
	defer func() {
		if err != nil {
			s.seen, s.writable = 0, false // the address may lead to another server by now
		}
	}()
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return r, err
	}
	defer conn.Close()

	r, err = s.run(ctx, conn, take)
	if mysqlconn.Number(err) == noSuchTable {
		if _, failure := conn.ExecContext(ctx, createTables); failure != nil {
			err = failure
		}
	}
	if err != nil {
		mysqlconn.Discard(conn) // which rolls back
	}
	return r, err
}

func (s *store) run(ctx context.Context, conn *sql.Conn, take func() batch) (receipt, error) {
	if s.seen == 0 || time.Since(s.seenAt) > keepEnded/2 { // or a join could be taken for a late one
		if _, err := s.exchange(ctx, conn, batch{}); err != nil {
			return receipt{}, err
		}
	}
	b := take()
	if b.probe = b.probe && !s.writable; b.writes() {
		b.sweep = s.view.sweepable()
	}
	n, err := s.exchange(ctx, conn, b)
	if err != nil {
		return receipt{}, err
	}
	r := n.receipt()
	if r.runs, err = s.lastRuns(ctx, conn, b.recall); err != nil {
		return receipt{}, err
	}
	return r, s.tidy(ctx, conn)
}

// receipt tells what the last transaction did from the revisions of the rows. A later
// revision on a live ticket is a later renewal, which is as good.
func (n news) receipt() receipt {
	r := receipt{renewed: map[digest]time.Duration{}, released: map[digest]bool{}}
	for _, c := range n.changes {
		if !c.ended && c.revision >= n.written {
			r.renewed[c.digest] = c.ttl.duration()
		} else if c.ended && c.revision == n.written {
			r.released[c.digest] = true
		}
	}
	return r
}

// tidy ends the tickets that have expired, and deletes those that ended a while ago.
func (s *store) tidy(ctx context.Context, conn *sql.Conn) error {
	b := batch{reap: s.view.expired(), sweep: s.view.sweepable()}
	if !b.writes() {
		return nil
	}
	_, err := s.exchange(ctx, conn, b)
	if err == nil && slices.ContainsFunc(b.reap, s.view.hasExpired) {
		s.seen = 0 // it has no row, so the database was restored
		_, err = s.exchange(ctx, conn, batch{})
	}
	return err
}

// exchange writes a batch and brings the view up to date, as a rule with one request.
func (s *store) exchange(ctx context.Context, conn *sql.Conn, b batch) (news, error) {
	request, began := script{namespace: s.namespace}, time.Now()
	if b.writes() {
		request.transaction(b, s.seen)
	}
	n, err := request.fetch(ctx, conn, s.seen)
	if errors.Is(err, errNoNamespace) && !b.writes() {
		return s.exchange(ctx, conn, batch{probe: true})
	} else if err != nil {
		return news{}, err
	}
	s.writable = s.writable || b.writes()
	if b.movesLine() {
		s.tidyAt = time.Now().Add(keepEnded + sweepPeriod)
	}

	err = s.view.apply(n)
	if errors.Is(err, errGap) && s.seen != 0 {
		s.seen = 0
		return s.exchange(ctx, conn, batch{})
	}
	s.seen, s.seenAt = n.revision, began
	return n, err
}

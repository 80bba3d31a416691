package webhook

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// A sender that waits for events renews its lease after each idleWait. Before a request
	// it adds the timeout, so that no other replica begins while an answer may still come.
	lease    = 5 * time.Second
	idleWait = 2 * time.Second

	// watchPeriod is about how often the other replicas look whether the lease has ended.
	watchPeriod = time.Second

	firstBackOff = time.Second
	maxBackOff   = 30 * time.Second

	storeTimeout = 5 * time.Second
)

// A sender is one replica's part in delivering to one endpoint.
//
// Its methods take two contexts, as [feed.Feed.Read] does. When serving ends they begin nothing
// new, and when ctx ends they give up on the request that is under way.
type sender struct {
	*Endpoint
	db   *store.Store
	feed *feed.Feed
	log  *slog.Logger
}

func (s *sender) run(ctx, serving context.Context) {
	defer s.transport.CloseIdleConnections()
	seldom := rate.Sometimes{Interval: 10 * time.Second}
	for serving.Err() == nil {
		opening, cancel := context.WithTimeout(serving, storeTimeout)
		row, err := s.db.OpenWebhook(opening, s.name, s.origin)
		cancel()
		if err == nil && row.Lease <= 0 {
			row.Origin = s.origin
			err = s.lead(ctx, serving, &row)
		}
		if err != nil && !errors.Is(err, store.ErrConflict) && serving.Err() == nil {
			seldom.Do(func() { s.log.Warn("a webhook waits for the database", "error", err) })
		}
		pause.For(serving, watchPeriod/2+rand.N(watchPeriod)) // at random, so that any replica can be the next
	}
}

// lead sends until something fails or the replica stops. Its first save takes the lease.
//
// A message costs one save, just before it is sent. That stores the cursor after the message
// before, proves that the lease is still ours, and notes how many events this one has, so that
// whoever has to send it again sends the same.
func (s *sender) lead(ctx, serving context.Context, row *store.Webhook) error {
	for wait := time.Duration(0); serving.Err() == nil; {
		m, err := s.next(serving, row, wait)
		if serving.Err() != nil {
			break
		} else if err != nil {
			return s.backOff(ctx, row, errors.New("the feed could not be read"), err)
		}

		if row.Pending = m.events; m.events == 0 {
			row.Cursor, row.Failures, wait = m.next, 0, idleWait
			if err := s.save(ctx, row, lease); err != nil {
				return err
			}
			continue
		}
		began := time.Now()
		if err := s.save(ctx, row, lease+s.timeout); err != nil {
			return err
		} else if time.Since(began) > lease {
			continue // after a freeze, too little of the lease is left for a request
		}
		if err := s.post(ctx, m); ctx.Err() != nil {
			break
		} else if err != nil {
			return s.backOff(ctx, row, err, err)
		}
		if row.Failures > 0 {
			s.log.Info("a webhook is back", "failures", row.Failures)
		}
		row.Cursor, row.Pending, row.Failures, wait = m.next, 0, 0, 0
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return s.save(leaving, row, 0)
}

// next returns the message that follows the row's cursor, which it first moves over any gap.
func (s *sender) next(ctx context.Context, row *store.Webhook, wait time.Duration) (message, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+storeTimeout)
	defer cancel()
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()

	for {
		query := feed.Query{After: row.Cursor.String(), Limit: maxEvents, Types: s.types}
		if row.Pending > 0 {
			query.Limit = row.Pending
		}
		page, err := s.feed.Read(ctx, waiting, query)
		if err == nil {
			return newMessage(page)
		} else if !errors.Is(err, store.ErrCursorExpired) {
			return message{}, err
		}
		if err := s.skipGap(ctx, row); err != nil {
			return message{}, err
		}
	}
}

// skipGap moves a cursor that has expired to the oldest event.
func (s *sender) skipGap(ctx context.Context, row *store.Webhook) error {
	oldest, err := s.db.OldestCursor(ctx)
	if err != nil {
		return err
	} else if oldest == row.Cursor {
		return store.ErrCursorExpired // rows were deleted by hand
	}
	skipped, missed := *row, max(0, oldest.Position-row.Cursor.Position)
	skipped.Cursor, skipped.Pending = oldest, 0
	skipped.Gaps, skipped.Missed, skipped.LastGapAt = row.Gaps+1, row.Missed+missed, row.Now()
	if err := s.save(ctx, &skipped, lease); err != nil {
		return err
	}
	s.log.Error("a webhook has missed events", "missed", missed, "after", row.Cursor.String(), "goes_on_after", oldest.String())
	*row = skipped
	return nil
}

// backOff stores a failure, and leaves the lease to run out when the next attempt is due. Any
// replica may make that attempt, so one with a bad route or an old secret does not keep the
// endpoint to itself. Callers of the API are shown one error, and the log has the other.
func (s *sender) backOff(ctx context.Context, row *store.Webhook, shown, logged error) error {
	delay := min(firstBackOff<<min(row.Failures, 10), maxBackOff)
	row.Failures, row.LastError, row.LastErrorAt = row.Failures+1, shown.Error(), row.Now()
	if err := s.save(ctx, row, delay); err != nil {
		return err
	}
	s.log.Warn("a webhook failed", "error", logged, "failures", row.Failures, "retry_ms", delay.Milliseconds())
	return nil
}

// save tries again while the database is busy, for to give up is to wait out the lease.
func (s *sender) save(ctx context.Context, row *store.Webhook, lease time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for {
		if err := s.db.SaveWebhook(ctx, row, lease); !errors.Is(err, store.ErrBusy) || !pause.For(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

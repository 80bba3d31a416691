package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	// readTimeout soon takes a reader past a frozen replica.
	readTimeout = time.Second / 2

	longPoll   = 100 * time.Millisecond
	readPeriod = 10 * time.Millisecond
)

// A source asks a replica for the events after those that it has returned so far. If
// there are none, it may wait for some. After an error, it is where it was.
type source func(ctx context.Context, addr string, wait time.Duration) ([]check.Event, error)

// A reader follows a source, and asks another replica each time.
type reader struct {
	source   source
	replicas []string
	turn     int

	mu      sync.Mutex
	events  []check.Event
	served  map[string]bool // the replicas that have answered
	expired bool
}

func newReader(from source, replicas []string) *reader {
	return &reader{source: from, replicas: replicas, served: map[string]bool{}}
}

// read asks the next replica, and returns how many events it gave.
func (r *reader) read(ctx context.Context, wait, timeout time.Duration) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r.turn++
	addr := r.replicas[r.turn%len(r.replicas)]
	events, err := r.source(ctx, addr, wait)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case errors.Is(err, shop.ErrCursorExpired):
		r.expired = true
	case err == nil, errors.Is(err, shop.ErrNoFeed): // which is the release's answer
		r.events, r.served[addr] = append(r.events, events...), true
	default:
		return 0, err
	}
	return len(events), nil
}

// follow reads until the round finishes.
func (r *reader) follow(ctx context.Context, round *Round) {
	for round.pause(ctx, readPeriod) {
		_, _ = r.read(ctx, longPoll, readTimeout) // what one replica failed to give, the next is asked for
	}
}

// catchUp reads until every replica in turn has had nothing more.
func (r *reader) catchUp(ctx context.Context) error {
	for idle := 0; idle < len(r.replicas); idle++ {
		n, err := r.read(ctx, 0, callTimeout)
		if err != nil && !pause.For(ctx, retryPeriod) {
			return fmt.Errorf("catching up with the feed: %w", err)
		}
		if n > 0 || err != nil {
			idle = -1
		}
	}
	return nil
}

// AwaitRead waits until the reader has heard of a record.
func (r *Round) AwaitRead(ctx context.Context, record string) error {
	return r.await(ctx, func(*check.History) string {
		r.reader.mu.Lock()
		defer r.reader.mu.Unlock()
		if !slices.ContainsFunc(r.reader.events, func(e check.Event) bool { return e.Subject == record }) {
			return "the reader to hear of " + record
		}
		return ""
	})
}

// awaitEveryReplica waits until each has answered the reader.
func (r *Round) awaitEveryReplica(ctx context.Context) error {
	return r.await(ctx, func(*check.History) string {
		r.reader.mu.Lock()
		defer r.reader.mu.Unlock()
		if len(r.reader.served) < len(r.reader.replicas) {
			return "every replica to answer the reader"
		}
		return ""
	})
}

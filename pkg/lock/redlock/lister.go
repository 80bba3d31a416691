package redlock

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/internal/share"
	"github.com/lockstock/lockstock/pkg/lock"
)

// How much one step does. Each takes a node about a millisecond.
const (
	namesScanned     = 500
	linesRead        = 100
	ticketsDescribed = 200
)

// maxRest keeps a node that was slow to answer from costing a long rest as well.
const maxRest = 10 * time.Millisecond

// censusLife is how long the names that a scan found are kept for a listing's next page.
const censusLife = time.Minute

// A lister runs the steps of all of a driver's listings.
type lister struct {
	nodes  panel
	turn   chan struct{} // full during a step and the rest that follows it
	names  *share.Read[[]string]
	latest atomic.Pointer[census]
	expiry *time.Timer // of latest
}

// A census is what one scan found.
type census struct {
	began time.Time
	names []string
}

func newLister(open context.Context) *lister {
	l := &lister{turn: make(chan struct{}, 1)}
	l.names = share.NewRead(func() ([]string, error) {
		began := time.Now()
		names, err := l.scan(open)
		if err == nil {
			l.latest.Store(&census{began, names})
			l.expiry.Reset(censusLife)
		}
		return names, err
	})
	l.expiry = time.AfterFunc(censusLife, func() { l.latest.Store(nil) })
	return l
}

// namesSince returns the names of a scan that began no earlier than a time, or than now if
// that is zero. A scan for each page would make a whole listing cost the square of its length.
func (l *lister) namesSince(ctx context.Context, t time.Time) ([]string, error) {
	if c := l.latest.Load(); c != nil && !t.IsZero() && !c.began.Before(t) {
		return c.names, nil
	}
	return l.names.Get(ctx)
}

// step waits its turn and puts a call to the nodes. The next step then waits twice as
// long as this one took, which leaves the nodes, and this process, most of their time.
func (l *lister) step(ctx context.Context, c call, cursors ...string) (tally, error) {
	select {
	case l.turn <- struct{}{}:
	case <-time.After(lock.CallTimeout):
		return tally{}, fmt.Errorf("%w: other listings kept this one waiting for %v", lock.ErrUnavailable, lock.CallTimeout)
	case <-ctx.Done():
		return tally{}, ctx.Err()
	}
	start := time.Now()
	defer func() { time.AfterFunc(min(2*time.Since(start), maxRest), func() { <-l.turn }) }()
	return l.nodes.ask(ctx, c, cursors...)
}

// scan returns, in order, the names that have a line on any node. It ends when it has
// been through a majority of the nodes, since one of those has every lease.
func (l *lister) scan(ctx context.Context) ([]string, error) {
	const edge = "0" // the cursor at both ends
	cursors := slices.Repeat([]string{edge}, len(l.nodes))
	names, finished := map[string]bool{}, map[int]bool{}
	for len(finished) < majority(len(l.nodes)) {
		pages, err := l.step(ctx, call{args: []any{"scan", namesScanned}}, cursors...)
		if err != nil {
			return nil, err
		}
		for node, a := range pages.answers {
			if !a.yes {
				continue
			}
			if cursors[node] = a.results[0]; cursors[node] == edge {
				finished[node] = true
			}
			for _, name := range a.results[1:] {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

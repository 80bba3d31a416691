package redlock

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/share"
)

// How much one step does. Each takes a node about a millisecond.
const (
	namesScanned     = 500
	linesRead        = 100
	ticketsDescribed = 200
)

// maxRest keeps a node that was slow to answer from costing a long rest as well.
const maxRest = 10 * time.Millisecond

// A lister runs the steps of all of a driver's listings.
type lister struct {
	nodes panel
	turn  chan struct{} // full during a step and the rest that follows it
	names *share.Read[[]string]
}

func newLister(open context.Context) *lister {
	l := &lister{turn: make(chan struct{}, 1)}
	l.names = share.NewRead(func() ([]string, error) { return l.scan(open) })
	return l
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

package mysqllock

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// The pause between polls is a share of the time for which the audience's locks have stood
// still. So polling adds about that share to a holder's turn, however long the turn is.
//
// No turn takes much less than fastestPoll, so a waiter also lets that pass for each one ahead
// of it. Otherwise a long line would have every process in it polling at full speed.
const (
	pollShare   = 8
	fastestPoll = time.Millisecond
	slowestPoll = 50 * time.Millisecond
)

// An audience is a Driver's waiters and watchers, for whose sake it polls.
type audience struct {
	line         *line.Line
	stirWatchers func(names ...string)

	mu      sync.Mutex
	names   map[string]int // how many attend to each
	waiters map[*waiter]bool
	moved   time.Time // when one of those names last changed hands, or got a waiter
}

// A waiter is a ticket of this Driver's that stands in line.
type waiter struct {
	ticket *line.Ticket
	digest digest
	ttl    time.Duration
	start  time.Time // from before the request that last started the TTL; only the courier changes it
	end    context.CancelCauseFunc
}

func (w *waiter) renewal() time.Time { return w.start.Add(w.ttl / 3) }

// attend has names polled for until leave is called.
func (a *audience) attend(names ...string) (leave func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range names {
		a.names[name]++
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, name := range names {
			if a.names[name]--; a.names[name] == 0 {
				delete(a.names, name)
			}
		}
	}
}

// keepAlive has a waiter's ticket renewed until stop is called. Until then its start changes.
func (a *audience) keepAlive(w *waiter) (stop func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiters[w], a.moved = true, time.Now()
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.waiters, w)
	}
}

func (a *audience) holdersChanged(names ...string) {
	a.stirWatchers(names...)
	a.mu.Lock()
	defer a.mu.Unlock()
	if slices.ContainsFunc(names, func(name string) bool { return a.names[name] > 0 }) {
		a.moved = time.Now()
	}
}

// nextPoll returns when the poll after the last one is due, if anyone attends.
func (a *audience) nextPoll(last time.Time) (at time.Time, attended bool) {
	a.mu.Lock()
	waiters, still, attended := slices.Collect(maps.Keys(a.waiters)), last.Sub(a.moved), len(a.names) > 0
	a.mu.Unlock() // the line calls holdersChanged with its own mutex held

	pause := slowestPoll
	for _, w := range waiters {
		earliest := fastestPoll * time.Duration(max(a.line.WaitersAhead(w.ticket), 1))
		pause = min(pause, max(still/pollShare, earliest), w.renewal().Sub(last))
	}
	return last.Add(pause), attended
}

// dueForRenewal returns no waiter until one is due. It then returns all that would be due
// before that one is again, so that waiters come to share their renewals.
func (a *audience) dueForRenewal() (due []*waiter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	var period time.Duration
	for w := range a.waiters {
		if !w.renewal().After(now) {
			period = max(period, w.ttl/3)
		}
	}
	if period == 0 {
		return nil
	}
	for w := range a.waiters {
		if w.renewal().Sub(now) <= period {
			due = append(due, w)
		}
	}
	return due
}

// renewed notes what came of renewals that were sent after start.
func (a *audience) renewed(waiters []*waiter, start time.Time, r receipt) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range waiters {
		if _, ok := r.renewed[w.digest]; !ok {
			delete(a.waiters, w)
			w.end(line.ErrGone)
		} else if a.waiters[w] && start.After(w.start) {
			w.start = start
		}
	}
}

// dismiss ends every wait. Watchers read again, and so learn the cause for themselves.
func (a *audience) dismiss(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for w := range a.waiters {
		w.end(cause)
	}
	a.stirWatchers(slices.Collect(maps.Keys(a.names))...)
}

// Package line decides whose turn it is, for the drivers that give each
// acquisition one numbered ticket.
//
// A ticket is granted once, for each of its names, it fits together with all the
// earlier tickets: there are none, or they and it are all shared, or they are all
// of one semaphore and leave it a permit. That one rule gives arrival order and
// all-or-nothing, and starves nobody. Since a ticket only ever waits for lower
// numbers, there is no deadlock.
package line

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// ErrGone means that a ticket left the line while it was being waited on.
var ErrGone = errors.New("ticket has left the line")

// A Line holds the live tickets, indexed by name so that tickets for other names
// cost nothing. The zero Line is empty, and is safe for concurrent use.
type Line struct {
	// HoldersChanged, if it is set, is told the names of each ticket that is granted, or
	// that leaves after it was. It must not block or use the Line.
	HoldersChanged func(names ...string)

	mu     sync.Mutex
	queues map[string]*queue
}

// Join adds a ticket, which must come after every ticket with a lower number.
func (l *Line) Join(t *Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = map[string]*queue{}
	}
	t.granted, t.gone, t.contended = make(chan struct{}), make(chan struct{}), make(chan struct{})
	for _, name := range t.Names {
		if l.queues[name] == nil {
			l.queues[name] = &queue{}
		}
		l.queues[name].insert(t)
		if earlier := l.queues[name].earlier(t); len(earlier) > 0 {
			t.contend()
			earlier[len(earlier)-1].contend()
		}
	}
	l.advance(t)
}

// Leave removes those of the tickets that are still in the line, all at once, and
// grants the tickets whose turn that makes it.
func (l *Line) Leave(tickets ...*Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range tickets {
		l.remove(t)
	}
	l.advance(tickets...)
}

func (l *Line) remove(t *Ticket) {
	if closed(t.gone) {
		return
	}
	close(t.gone)
	l.announce(t)
	for _, name := range t.Names {
		q := l.queues[name]
		if q.remove(t); len(q.tickets) == 0 {
			delete(l.queues, name)
		}
	}
}

// advance grants the tickets that are due now that these have come or gone.
func (l *Line) advance(changed ...*Ticket) {
	admitted := map[*Ticket]bool{}
	for _, t := range changed {
		for _, name := range t.Names {
			if q := l.queues[name]; q != nil {
				for _, next := range q.admit() {
					admitted[next] = true
				}
			}
		}
	}
	for t := range admitted {
		blocked := func(name string) bool { return l.queues[name].blocks(t) }
		if !t.holds() && !slices.ContainsFunc(t.Names, blocked) {
			close(t.granted)
			l.announce(t)
		}
	}
}

func (l *Line) announce(t *Ticket) {
	if l.HoldersChanged != nil && t.holds() {
		l.HoldersChanged(t.Names...)
	}
}

// Await returns nil once t is granted, and a [*lock.HeldError] if that takes
// longer than wait. It returns [lock.ErrPermitsMismatch] without waiting. In every
// case the ticket stays in the line.
func (l *Line) Await(ctx context.Context, t *Ticket, wait time.Duration) error {
	if err := l.checkSize(t); err != nil {
		return err
	}
	if wait > 0 && !t.holds() {
		timeout := time.NewTimer(wait)
		defer timeout.Stop()
		select {
		case <-t.granted:
		case <-t.gone:
		case <-timeout.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case closed(t.gone):
		return ErrGone
	case t.holds():
		return nil
	default:
		return l.refusal(t)
	}
}

func (l *Line) checkSize(t *Ticket) error {
	if t.Permits == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queues[t.Names[0]].checkSize(t)
}

// refusal blames the holders that are in t's way or, failing those, the waiters.
func (l *Line) refusal(t *Ticket) *lock.HeldError {
	var held, wanted lock.HeldError
	for _, name := range t.Names {
		ahead := l.queues[name].obstacles(t)
		if len(ahead) == 0 {
			continue
		}
		blame, culprit := &wanted, ahead[0]
		if i := slices.IndexFunc(ahead, (*Ticket).holds); i >= 0 {
			blame, culprit = &held, ahead[i]
		}
		if blame.Names = append(blame.Names, name); len(blame.Names) == 1 {
			blame.Owner = culprit.Owner
		}
	}
	if len(held.Names) > 0 {
		return &held
	}
	return &wanted
}

// Ahead returns the tickets that t waits for.
func (l *Line) Ahead(t *Ticket) []*Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	ahead := map[*Ticket]bool{}
	for _, name := range t.Names {
		for _, other := range l.queues[name].obstacles(t) {
			ahead[other] = true
		}
	}
	return slices.Collect(maps.Keys(ahead))
}

// WaitersAhead returns how many earlier tickets are still kept from one of t's names, for
// the name that has the most.
func (l *Line) WaitersAhead(t *Ticket) (most int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range t.Names {
		if q := l.queues[name]; q != nil {
			most = max(most, len(q.earlier(t))-q.admitted)
		}
	}
	return most
}

// Holders returns the granted tickets that list name.
func (l *Line) Holders(name string) []*Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[name]
	if q == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(q.tickets), func(t *Ticket) bool { return !t.holds() })
}

// HolderKeys returns the keys under which a driver keeps the [Line.Holders] of name.
func HolderKeys[K comparable, E any](l *Line, name string, entries map[K]E, ticket func(E) *Ticket) (keys []K) {
	holders := l.Holders(name)
	for key, e := range entries {
		if slices.Contains(holders, ticket(e)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// List is [lock.Driver.List].
func (l *Line) List(prefix string) []lock.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	locks := []lock.Status{}
	for name := range l.queues {
		if strings.HasPrefix(name, prefix) {
			locks = append(locks, l.status(name))
		}
	}
	slices.SortFunc(locks, func(a, b lock.Status) int { return cmp.Compare(a.Name, b.Name) })
	return locks
}

// Status describes one lock, which need not be in use.
func (l *Line) Status(name string) lock.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status(name)
}

func (l *Line) status(name string) lock.Status {
	status := lock.Status{Name: name, Holders: []lock.Holder{}, Waiters: []lock.Waiter{}}
	q := l.queues[name]
	if q == nil {
		return status
	}
	for _, t := range q.tickets {
		if t.holds() {
			status.Holders = append(status.Holders, t.Description().Holder)
		} else {
			status.Waiters = append(status.Waiters, lock.Waiter{Owner: t.Owner, Mode: t.Mode, Permits: t.Permits, Since: t.Since})
		}
	}
	return status
}

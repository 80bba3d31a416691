// Package line decides whose turn it is, for the drivers that give each
// acquisition one numbered ticket.
//
// A ticket is granted once no earlier ticket conflicts with it. That one rule
// gives arrival order and all-or-nothing, and since a ticket only ever waits for
// lower numbers, there is no deadlock.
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

// conflicts returns the tickets in one name's queue that keep t from that name.
// Every lock is exclusive, so those are all the earlier ones.
func conflicts(queue []*Ticket, t *Ticket) []*Ticket {
	i, _ := position(queue, t)
	return queue[:i]
}

func position(queue []*Ticket, t *Ticket) (int, bool) {
	return slices.BinarySearchFunc(queue, t, func(a, b *Ticket) int { return cmp.Compare(a.Fence, b.Fence) })
}

// A Line holds the live tickets, indexed by name so that tickets for other names
// cost nothing. The zero Line is empty, and is safe for concurrent use.
type Line struct {
	mu     sync.Mutex
	queues map[string][]*Ticket
}

// Join adds a ticket, which must come after every ticket with a lower number.
func (l *Line) Join(t *Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = map[string][]*Ticket{}
	}
	t.granted, t.gone = make(chan struct{}), make(chan struct{})
	for _, name := range t.Names {
		i, _ := position(l.queues[name], t) // the end, unless the store was restored from a backup
		l.queues[name] = slices.Insert(l.queues[name], i, t)
	}
	l.grantIfDue(t)
}

// Leave removes those of the tickets that are still in the line, all at once, and
// grants the tickets whose turn that makes it.
func (l *Line) Leave(tickets ...*Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range tickets {
		l.remove(t)
	}
	next := map[*Ticket]bool{}
	for _, t := range tickets {
		for _, name := range t.Names {
			queue := l.queues[name]
			for _, other := range queue {
				if len(conflicts(queue, other)) > 0 {
					break
				}
				next[other] = true
			}
		}
	}
	for t := range next {
		l.grantIfDue(t)
	}
}

func (l *Line) remove(t *Ticket) {
	if closed(t.gone) {
		return
	}
	close(t.gone)
	for _, name := range t.Names {
		queue := l.queues[name]
		if len(queue) == 1 {
			delete(l.queues, name)
		} else if i, ok := position(queue, t); ok {
			l.queues[name] = slices.Delete(queue, i, i+1)
		}
	}
}

func (l *Line) grantIfDue(t *Ticket) {
	blocked := func(name string) bool { return len(conflicts(l.queues[name], t)) > 0 }
	if !closed(t.granted) && !slices.ContainsFunc(t.Names, blocked) {
		close(t.granted)
	}
}

// Await returns nil once t is granted, and a [*lock.HeldError] if that takes
// longer than wait. Either way the ticket stays in the line.
func (l *Line) Await(ctx context.Context, t *Ticket, wait time.Duration) error {
	if wait > 0 && !closed(t.granted) {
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
	case closed(t.granted):
		return nil
	default:
		return l.refusal(t)
	}
}

// refusal blames the holders that are in t's way or, failing those, the waiters.
func (l *Line) refusal(t *Ticket) *lock.HeldError {
	var held, wanted lock.HeldError
	for _, name := range t.Names {
		ahead := conflicts(l.queues[name], t)
		if len(ahead) == 0 {
			continue
		}
		blame := &wanted
		if closed(ahead[0].granted) {
			blame = &held
		}
		if blame.Names = append(blame.Names, name); len(blame.Names) == 1 {
			blame.Owner = ahead[0].Owner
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
		for _, other := range conflicts(l.queues[name], t) {
			ahead[other] = true
		}
	}
	return slices.Collect(maps.Keys(ahead))
}

// Holders returns the granted tickets that list name.
func (l *Line) Holders(name string) []*Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.queues[name]), func(t *Ticket) bool { return !closed(t.granted) })
}

// List is [lock.Driver.List].
func (l *Line) List(prefix string) []lock.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	locks := []lock.Status{}
	for name, queue := range l.queues {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		status := lock.Status{Name: name, Holders: []lock.Holder{}, Waiters: []lock.Waiter{}}
		for _, t := range queue {
			if closed(t.granted) {
				status.Holders = append(status.Holders, lock.Holder{Owner: t.Owner, Fence: t.Fence, Since: t.Since})
			} else {
				status.Waiters = append(status.Waiters, lock.Waiter{Owner: t.Owner, Since: t.Since})
			}
		}
		locks = append(locks, status)
	}
	slices.SortFunc(locks, func(a, b lock.Status) int { return cmp.Compare(a.Name, b.Name) })
	return locks
}

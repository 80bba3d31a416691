package schedule

import (
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A Command is a piece of work that needs some resources.
type Command[T any] struct {
	Value T // the driver's own; the scheduler never looks at it

	resources []stock.Resource
	basket    string // the resources, joined into one key
	cancelled bool
}

// NewCommand returns a command that needs the resources.
func NewCommand[T any](value T, resources ...stock.Resource) *Command[T] {
	basket := make([]byte, 0, 256)
	for _, r := range resources {
		basket = append(append(basket, r...), '\n')
	}
	return &Command[T]{Value: value, resources: resources, basket: string(basket)}
}

// A queue is the commands that wait, and the batch that has claimed each resource.
type queue[T any] struct {
	limit    int
	commands []*Command[T]          // in order of arrival
	demand   map[stock.Resource]int // how many commands need each resource
	alike    map[string]int         // how many commands have each basket
	claims   map[stock.Resource]*Batch
	free     int // how many of the resources in demand no batch has claimed
}

func newQueue[T any](limit int) queue[T] {
	return queue[T]{limit: limit, demand: map[stock.Resource]int{}, alike: map[string]int{}, claims: map[stock.Resource]*Batch{}}
}

// Len returns the number of commands that are queued.
func (q *queue[T]) Len() int { return len(q.commands) }

// Blocked reports whether a command that needs r may be in for a long wait.
func (q *queue[T]) Blocked(r stock.Resource) bool { return q.claimed(r) && q.claims[r].blocked() }

// Behind returns the queued commands that need any of a running batch's resources.
func (q *queue[T]) Behind(b *Batch) (behind []*Command[T]) {
	for _, c := range q.commands {
		if slices.ContainsFunc(c.resources, func(r stock.Resource) bool { return q.claims[r] == b }) {
			behind = append(behind, c)
		}
	}
	return behind
}

// InLineSince reports whether batches stand in line for locks that a command needs, and
// when the first of them started.
func (q *queue[T]) InLineSince(c *Command[T]) (since time.Time, inLine bool) {
	for _, r := range c.resources {
		if b := q.claims[r]; b != nil && !b.admitted && (!inLine || b.started.Before(since)) {
			since, inLine = b.started, true
		}
	}
	return since, inLine
}

func (q *queue[T]) claimed(r stock.Resource) bool { return q.claims[r] != nil }

func (q *queue[T]) wanted(r stock.Resource) bool { return q.demand[r] > 0 }

// claim gives a batch its resources, which nothing else may have claimed.
func (q *queue[T]) claim(b *Batch) {
	for _, r := range b.Resources {
		if q.claims[r] = b; q.wanted(r) {
			q.free--
		}
	}
}

func (q *queue[T]) unclaim(b *Batch) {
	for _, r := range b.Resources {
		if delete(q.claims, r); q.wanted(r) {
			q.free++
		}
	}
}

// push adds a command if there is room. A command that is part of a rush, or needs
// a blocked resource, may not use the last quarter of the queue.
func (q *queue[T]) push(c *Command[T]) bool {
	room := q.limit
	if q.alike[c.basket] > q.limit/8 || slices.ContainsFunc(c.resources, q.Blocked) {
		room -= q.limit / 4
	}
	if len(q.commands) >= room {
		return false
	}
	q.commands = append(q.commands, c)
	q.count(c, +1)
	return true
}

// putBack returns commands to the head of the queue, if their callers still wait.
func (q *queue[T]) putBack(commands []*Command[T]) {
	commands = slices.DeleteFunc(commands, func(c *Command[T]) bool { return c.cancelled })
	q.commands = slices.Insert(q.commands, 0, commands...)
	for _, c := range commands {
		q.count(c, +1)
	}
}

// remove reports whether the command was queued.
func (q *queue[T]) remove(c *Command[T]) bool {
	i := slices.Index(q.commands, c)
	if i >= 0 {
		q.commands = slices.Delete(q.commands, i, i+1)
		q.count(c, -1)
	}
	return i >= 0
}

// take removes the first n commands that need nothing but the batch's resources.
func (q *queue[T]) take(b *Batch, n int) (taken []*Command[T]) {
	outside := func(r stock.Resource) bool { return q.claims[r] != b }
	q.commands = slices.DeleteFunc(q.commands, func(c *Command[T]) bool {
		if len(taken) == n || slices.ContainsFunc(c.resources, outside) {
			return false
		}
		taken = append(taken, c)
		q.count(c, -1)
		return true
	})
	return taken
}

// plan returns the resources of the first n commands that need nothing that is
// claimed or reserved, and reports whether those commands fill a batch.
func (q *queue[T]) plan(n int) (resources []stock.Resource, full bool) {
	planned, reserved := map[stock.Resource]bool{}, map[stock.Resource]bool{}
	taken := func(r stock.Resource) bool { return q.claimed(r) || reserved[r] }

	for _, c := range q.commands {
		if slices.ContainsFunc(c.resources, taken) {
			if len(c.resources) > 1 && !slices.ContainsFunc(c.resources, q.Blocked) {
				for _, r := range c.resources {
					reserved[r] = true
				}
			}
			continue
		}
		if len(resources)+len(c.resources) > lock.MaxNames {
			return resources, true
		}
		for _, r := range c.resources {
			if !planned[r] {
				planned[r] = true
				resources = append(resources, r)
			}
		}
		if n--; n == 0 {
			return resources, true
		}
	}
	return resources, len(resources) >= wide
}

// ahead returns how many commands are queued for the busiest of a command's resources.
func (q *queue[T]) ahead(c *Command[T]) (n int) {
	for _, r := range c.resources {
		n = max(n, q.demand[r])
	}
	return n
}

func (q *queue[T]) count(c *Command[T], by int) {
	tally(q.alike, c.basket, by)
	for _, r := range c.resources {
		was := q.wanted(r)
		if tally(q.demand, r, by); was != q.wanted(r) && !q.claimed(r) {
			q.free += by
		}
	}
}

func tally[K comparable](counts map[K]int, key K, by int) {
	if counts[key] += by; counts[key] == 0 {
		delete(counts, key)
	}
}

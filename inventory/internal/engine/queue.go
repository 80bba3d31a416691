package engine

import (
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// A queue is the calls that wait, and the batch that has claimed each resource.
type queue struct {
	limit  int
	calls  []*call                // in arrival order
	demand map[stock.Resource]int // how many of calls need each resource
	alike  map[string]int         // how many of calls have each basket
	claims map[stock.Resource]*batch
}

func newQueue(limit int) queue {
	return queue{limit: limit, demand: map[stock.Resource]int{}, alike: map[string]int{}, claims: map[stock.Resource]*batch{}}
}

// push adds a call if there is room. The last quarter of the queue is kept from
// calls that need something blocked or are part of a rush, so that those cannot
// shut out the rest.
func (q *queue) push(c *call) bool {
	room := q.limit
	if q.alike[c.basket] > q.limit/8 || slices.ContainsFunc(c.resources, q.blocked) {
		room -= q.limit / 4
	}
	if len(q.calls) >= room {
		return false
	}
	q.calls = append(q.calls, c)
	q.count(c, +1)
	return true
}

// putBack returns calls that were taken to the head of the queue.
func (q *queue) putBack(calls []*call) {
	q.calls = slices.Insert(q.calls, 0, calls...)
	for _, c := range calls {
		q.count(c, +1)
	}
}

// remove reports whether the call was queued. A batch that was waiting for the
// locks on its behalf alone stops waiting.
func (q *queue) remove(c *call) bool {
	i := slices.Index(q.calls, c)
	if i < 0 {
		return false
	}
	q.calls = slices.Delete(q.calls, i, i+1)
	q.count(c, -1)
	for _, r := range c.resources {
		if b := q.claims[r]; b != nil && !slices.ContainsFunc(b.resources, q.wanted) {
			b.stopWaiting()
		}
	}
	return true
}

// take removes the first n calls that need nothing but the batch's resources.
func (q *queue) take(b *batch, n int) []*call {
	var taken []*call
	outside := func(r stock.Resource) bool { return q.claims[r] != b }
	q.calls = slices.DeleteFunc(q.calls, func(c *call) bool {
		if len(taken) == n || slices.ContainsFunc(c.resources, outside) {
			return false
		}
		taken = append(taken, c)
		q.count(c, -1)
		return true
	})
	return taken
}

// plan returns the resources of the first n calls that need no claimed one, and
// whether that fills a batch.
//
// A call that needs a claimed resource reserves its other ones, or a steady
// stream of orders for A and for B would starve an order for both. It does not
// if A is blocked, for that would stall B.
func (q *queue) plan(n int) (resources []stock.Resource, full bool) {
	planned, reserved := map[stock.Resource]bool{}, map[stock.Resource]bool{}
	taken := func(r stock.Resource) bool { return q.claims[r] != nil || reserved[r] }

	for _, c := range q.calls {
		if slices.ContainsFunc(c.resources, taken) {
			if len(c.resources) > 1 && !slices.ContainsFunc(c.resources, q.blocked) {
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
	return resources, false
}

func (q *queue) claim(b *batch) {
	for _, r := range b.resources {
		q.claims[r] = b
	}
}

func (q *queue) unclaim(b *batch) {
	for _, r := range b.resources {
		if q.claims[r] == b {
			delete(q.claims, r)
		}
	}
}

func (q *queue) unclaimed(c *call) bool {
	return !slices.ContainsFunc(c.resources, func(r stock.Resource) bool { return q.claims[r] != nil })
}

// ahead returns the length of the longest line that a call would join.
func (q *queue) ahead(c *call) (n int) {
	for _, r := range c.resources {
		n = max(n, q.demand[r])
	}
	return n
}

func (q *queue) wanted(r stock.Resource) bool { return q.demand[r] > 0 }

func (q *queue) blocked(r stock.Resource) bool { return q.claims[r] != nil && q.claims[r].blocked() }

func (q *queue) count(c *call, by int) {
	tally(q.alike, c.basket, by)
	for _, r := range c.resources {
		tally(q.demand, r, by)
	}
}

func tally[K comparable](counts map[K]int, key K, by int) {
	if counts[key] += by; counts[key] == 0 {
		delete(counts, key)
	}
}

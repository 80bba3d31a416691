package line

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/pkg/lock"
)

// fits is the rule: whether t can have a name along with the earlier tickets for
// it, given that those can all have it together.
func fits(earlier []*Ticket, t *Ticket) bool {
	return len(earlier) == 0 || alike(earlier[0], t) && (t.Mode == lock.Shared || len(earlier) < t.Permits)
}

func alike(a, b *Ticket) bool { return a.Mode == b.Mode && a.Permits == b.Permits }

// A queue is the tickets for one name, in order.
type queue struct {
	tickets []*Ticket

	// admitted is how many at the front fit together. One that leaves never
	// unseats another, so the rule is applied only where it last said no.
	admitted int
}

func (q *queue) position(t *Ticket) (int, bool) {
	return slices.BinarySearchFunc(q.tickets, t, byFence)
}

func byFence(a, b *Ticket) int { return cmp.Compare(a.Fence, b.Fence) }

func (q *queue) insert(t *Ticket) {
	i, _ := q.position(t) // the end, unless the store was restored from a backup
	q.tickets = slices.Insert(q.tickets, i, t)
	q.admitted = min(q.admitted, i)
}

func (q *queue) remove(t *Ticket) {
	if i, ok := q.position(t); ok {
		q.tickets = slices.Delete(q.tickets, i, i+1)
		if i < q.admitted {
			q.admitted--
		}
	}
}

// admit lets in the tickets that fit now, and returns them.
func (q *queue) admit() []*Ticket {
	before := q.admitted
	for q.admitted < len(q.tickets) && fits(q.tickets[:q.admitted], q.tickets[q.admitted]) {
		q.admitted++
	}
	return q.tickets[before:q.admitted]
}

// earlier returns the tickets before t. A nil queue has none.
func (q *queue) earlier(t *Ticket) []*Ticket {
	if q == nil {
		return nil
	}
	i, _ := q.position(t)
	return q.tickets[:i]
}

func (q *queue) blocks(t *Ticket) bool { return q != nil && len(q.earlier(t)) >= q.admitted }

// obstacles returns the tickets that keep t from this name. In a semaphore that is
// every earlier one, for any of them may be the one that makes room.
func (q *queue) obstacles(t *Ticket) []*Ticket {
	if !q.blocks(t) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(q.earlier(t)), func(other *Ticket) bool {
		return t.Mode == lock.Shared && alike(other, t)
	})
}

// checkSize compares t with the first ticket that gave the semaphore a size, so
// that a ticket on its way to being refused gets no other refused. Safety does not
// rest on this: tickets of different sizes never fit together.
func (q *queue) checkSize(t *Ticket) error {
	for _, first := range q.earlier(t) {
		switch first.Permits {
		case 0:
		case t.Permits:
			return nil
		default:
			return fmt.Errorf("%w: %q has %d permits, not %d", lock.ErrPermitsMismatch, t.Names[0], first.Permits, t.Permits)
		}
	}
	return nil
}

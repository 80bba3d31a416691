package redlock

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// The manners in which a ticket claims its names; see calls.lua.
const (
	mannerQueue   = "queue"
	mannerTry     = "try"
	mannerGranted = "granted"
)

const (
	// maxSleep bounds what a lost wake-up costs a waiter with a long TTL.
	maxSleep = 5 * time.Second

	// maxSplits is how many split votes a request puts up with once its wait is over.
	maxSplits = 7
)

// A claim is what a node needs to know to vote for a ticket.
type claim struct {
	ticket ticket
	ttl    time.Duration
	fence  int64
	slot   slot
	owner  string
	names  string // one to a row
}

func (c claim) call(manner string) call {
	return call{args: []any{"claim", string(c.ticket), manner, c.ttl.Milliseconds(), c.fence, c.slot.String(), c.owner, c.names}}
}

// A candidate is a request on its way to being a lease.
type candidate struct {
	claim
	*follower
	driver *Driver
	manner string
}

// Acquire implements [lock.Driver]. It rounds the TTL up to a millisecond.
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	arrival, stamp := time.Now(), d.stamp()
	ttl := (req.TTL + time.Millisecond - 1).Truncate(time.Millisecond)
	manner := mannerQueue
	if req.Wait == 0 {
		manner = mannerTry
	}
	for ctx.Err() == nil {
		id := newLeaseID(stamp, d.inbox.name, kindOf(req), ttl)
		t := ticketOf(id)
		c := candidate{
			claim:    claim{ticket: t, ttl: ttl, owner: req.Owner, names: strings.Join(req.Names, "\n")},
			follower: d.inbox.follow(t, len(d.nodes)),
			driver:   d,
			manner:   manner,
		}
		start, err := c.stand(ctx, req.Wait-time.Since(arrival))
		if err == nil {
			d.inbox.review(t, ttl, d.lives)
			return lock.Grant{
				ID: withSlot(id, c.slot), Fence: lock.Fence(c.fence), TTL: ttl, Start: start,
				Revoked: c.revoked, Contended: c.contended,
			}, nil
		}
		d.withdraw(ctx, t)
		if !errors.Is(err, errRevoked) {
			return lock.Grant{}, err
		}
		// A new ticket with the same stamp has the same place.
	}
	return lock.Grant{}, ctx.Err()
}

// stamp reads the clock in microseconds, and never returns the same value twice.
func (d *Driver) stamp() int64 {
	for {
		last := d.lastStamp.Load()
		if next := max(time.Now().UnixMicro(), last+1); d.lastStamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// stand asks for votes until it has a majority, and returns when it asked for those.
func (c *candidate) stand(ctx context.Context, wait time.Duration) (time.Time, error) {
	began := time.Now()
	for splits, misses := 0, 0; ; {
		start := time.Now()
		p, won := c.run(ctx)
		if won {
			return start, nil
		}
		votes := p.tally()
		if ctx.Err() != nil || !votes.quorate() {
			return start, votes.failure(ctx)
		}
		held, settled, err := votes.obstacle()
		if err != nil {
			return start, err
		}
		// To miss one slot while another is free is no split, and does not end a try.
		if len(c.ready) > 0 && misses < c.ticket.permits() {
			misses++
			continue
		}

		// Asking again is also what keeps a waiter's place.
		sleep := min(wait-time.Since(began), c.ttl/3, maxSleep)
		if sleep <= 0 {
			if splits++; settled || splits > maxSplits {
				if held == nil {
					return start, votes.failure(ctx)
				}
				return start, held
			}
			// Rivals that stand in no line have only chance to part them.
			sleep = rand.N(time.Millisecond << splits)
		}
		select {
		case <-c.ready:
			if c.takeOver(start) {
				return start, nil
			}
		case <-time.After(sleep):
		case <-c.revoked:
			return start, errRevoked
		case <-ctx.Done():
			return start, ctx.Err()
		}
	}
}

// run tries once for a majority that has stored a safe fence. It returns the poll
// that decided.
func (c *candidate) run(ctx context.Context) (p *poll, won bool) {
	c.slot = c.choose()
	c.fence = max(time.Now().UnixMicro(), c.fence+1)
	p, until := c.vote(ctx, c.manner)
	won = !until.IsZero()

	if !won || !foundAlone(p.tally()) {
		c.contend()
	}
	if floor := highestFloor(p.tally()); won && floor >= c.fence {
		// This vote must end while the first is valid, or another lease could come
		// between them.
		valid, cancel := context.WithDeadline(ctx, until)
		defer cancel()
		c.fence = floor + 1
		p, until = c.vote(valid, mannerGranted)
		won = !until.IsZero()
	}

	if won {
		c.driver.spread(p, c.claim)
		return p, true
	}
	p.watch(func(node int, a answer) {
		if a.yes {
			c.wake(node, a.results[1])
		} else if a.refusedFor(reasonSlot) {
			c.wake(node, a.results[3])
		}
	})
	return p, false
}

func foundAlone(votes tally) bool {
	return !slices.ContainsFunc(votes.yes, func(results []string) bool { return results[2] != "alone" })
}

func highestFloor(votes tally) (floor int64) {
	for _, results := range votes.yes {
		floor = max(floor, number(results[0]))
	}
	return floor
}

// vote sends the claim to every node, and has redsync judge whether a majority said yes
// in time. If so, it returns when those votes stop being valid, and otherwise the zero time.
func (c *candidate) vote(ctx context.Context, manner string) (*poll, time.Time) {
	c.handed.expect(c.fence)
	p := c.driver.nodes.newPoll(ctx, c.call(manner))
	defer p.close()
	mutex := p.mutex(c.ttl, func() { c.yield(p) })
	if mutex.TryLockContext(p.ctx) == nil {
		return p, mutex.Until()
	}
	if p.tally().sizeDisputed() {
		p.awaitAll() // the other size may be one node's leftover
	}
	return p, time.Time{}
}

// yield gives back the votes that the poll won, or may yet win.
func (c *candidate) yield(p *poll) {
	for node, a := range p.tally().answers {
		if !a.no() {
			p.nodes[node].send(&call{args: []any{"yield", string(c.ticket), c.manner, c.fence}})
		}
	}
}

// withdraw takes a ticket out of its lines. It waits a moment for that, so that the
// caller's next step does not meet the ticket, and leaves the rest to the nodes' queues.
func (d *Driver) withdraw(ctx context.Context, t ticket) {
	d.inbox.forget(t)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	p := d.nodes.newPoll(ctx, finish(t, ""))
	defer p.close()
	p.start()
	select {
	case <-p.quorate:
	case <-p.ctx.Done():
	}
}

package redlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/watch"
)

// A Driver is a [lock.Driver] over independent Redis nodes. Any Driver with the same
// nodes and namespace can renew or release another's leases.
type Driver struct {
	nodes     panel
	lister    *lister
	inbox     *inbox
	lastStamp atomic.Int64

	open    context.Context
	close   context.CancelFunc
	running sync.WaitGroup
}

var (
	_ lock.Pager        = (*Driver)(nil)
	_ lock.OnceAcquirer = (*Driver)(nil)
	_ lock.Watcher      = (*Driver)(nil)
	_ lock.Describer    = (*Driver)(nil)
)

// New returns a Driver whose keys and channels begin with namespace. It keeps two
// connections to each node, and a third once it has listed or watched. The nodes need not be up yet.
//
// The options give each node's address, credentials and TLS. The Driver copies them,
// and chooses timeouts, retries, pool size and protocol itself.
func New(nodes []*redis.Options, namespace string) (*Driver, error) {
	if err := ident.Check(namespace, lock.MaxNameLength); err != nil {
		return nil, fmt.Errorf("redlock: namespace %w", err)
	}
	if len(nodes) == 0 {
		return nil, errors.New("redlock: there are no nodes")
	}
	listed := map[string]bool{}
	for i, opts := range nodes {
		if opts == nil || opts.Addr == "" {
			return nil, fmt.Errorf("redlock: node %d has no address", i+1)
		}
		if listed[opts.Addr] {
			return nil, fmt.Errorf("redlock: node %s is listed twice, and would vote twice", opts.Addr)
		}
		listed[opts.Addr] = true
	}

	d := new(Driver)
	d.inbox = newInbox(watch.NewHub(recheck, d.status))
	d.open, d.close = context.WithCancel(context.Background())
	d.lister = newLister(d.open)
	for i, opts := range nodes {
		n, forLists := newNode(*opts, namespace), newNode(*opts, namespace)
		d.nodes, d.lister.nodes = append(d.nodes, n), append(d.lister.nodes, forLists)
		d.running.Go(func() { n.run(d.open) })
		d.running.Go(func() { forLists.run(d.open) })
		d.running.Go(func() { d.inbox.listen(d.open, i, n.client, namespace) })
	}
	return d, nil
}

// Renew implements [lock.Driver].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	c, err := parseLeaseID(id)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return 0, err
	}
	p := d.nodes.newPoll(ctx, call{args: []any{"renew", string(c.ticket), c.ttl.Milliseconds(), c.slot.String()}})
	defer p.close()
	p.patient = true                                       // the lease may depend on the slowest node
	renewed, _ := p.mutex(c.ttl, nil).ExtendContext(p.ctx) // the tally says why not

	votes := p.tally()
	switch {
	case renewed:
		c.complete(votes)
		d.spread(p, c)
		return c.ttl, nil
	case votes.refuted():
		return 0, lock.ErrLost
	default:
		return 0, votes.failure(ctx)
	}
}

// complete fills in what a lease's id does not say, from the nodes that have the lease.
func (c *claim) complete(votes tally) {
	c.owner, c.names = votes.yes[0][1], votes.yes[0][2]
	for _, results := range votes.yes {
		c.fence = max(c.fence, number(results[0]))
	}
}

// Describe implements [lock.Describer].
func (d *Driver) Describe(ctx context.Context, id lock.LeaseID) (lock.Description, error) {
	c, err := parseLeaseID(id)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return lock.Description{}, err
	}
	votes, err := d.nodes.ask(ctx, holds(c.ticket))
	if err != nil || votes.refuted() {
		return lock.Description{}, cmp.Or(err, lock.ErrLost)
	}
	c.complete(votes)
	return lock.Description{Names: strings.Split(c.names, "\n"), Holder: record{c.owner, lock.Fence(c.fence)}.holder(c.ticket)}, nil
}

// spread offers a lease that has just won a poll to the nodes that said no, so that
// it can outlive one that said yes.
func (d *Driver) spread(won *poll, c claim) {
	won.watch(func(node int, a answer) {
		if a.no() {
			offer := c.call(mannerGranted)
			offer.awaited = won.ctx
			d.nodes[node].send(&offer)
		}
	})
}

// Release implements [lock.Driver].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	c, err := parseLeaseID(id)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	news := newsReleased
	if d.inbox.forget(c.ticket) != nil {
		news = ""
	}
	p := d.nodes.newPoll(ctx, finish(c.ticket, news))
	defer p.close()
	released, err := p.mutex(c.ttl, nil).UnlockContext(p.ctx)
	if released {
		return err
	}
	return p.tally().unreleased(ctx)
}

// unreleased explains a release that no majority confirmed.
func (t tally) unreleased(ctx context.Context) error {
	switch {
	case t.refuted():
		return lock.ErrLost
	case t.quorate():
		return nil // the nodes disagree, so it may have been held until now, and it is gone
	default:
		return t.failure(ctx)
	}
}

// finish is the call that ends a ticket, and tells its driver the news if there is any.
func finish(t ticket, news string) call {
	const inFlight = lock.CallTimeout + patience // the longest that a claim is waited for
	return call{args: []any{"finish", string(t), news, inFlight.Milliseconds()}, owed: true}
}

// ForceRelease implements [lock.Driver]. It finds the holders first and then ends those
// tickets: told to end whoever holds the name, a slow node would end the next holder.
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	reports, err := d.nodes.ask(ctx, readLines([]string{name}, 0))
	if err != nil {
		return err
	}
	for _, s := range reports.sightings(0) {
		if s.holds {
			revoke := finish(s.ticket, newsRevoked)
			revoke.args = append(revoke.args, name)
			if _, err := d.nodes.ask(ctx, revoke); err != nil {
				return err
			}
		}
	}
	return nil
}

// lives reports whether a lease is known to a majority, or may be.
func (d *Driver) lives(t ticket) bool {
	votes, err := d.nodes.ask(d.open, holds(t))
	return err == nil && !votes.refuted()
}

func holds(t ticket) call { return call{args: []any{"holds", string(t)}} }

// Ping implements [lock.Driver].
func (d *Driver) Ping(ctx context.Context) error {
	_, err := d.nodes.ask(ctx, *ping())
	return err
}

// Close implements [lock.Driver]. It gives the slower nodes a moment to take the last
// releases. What waits on a frozen node ends by itself within [lock.CallTimeout].
func (d *Driver) Close() error {
	d.close()
	stopped := make(chan struct{})
	go func() {
		d.running.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(patience):
	}
	var errs []error
	for _, n := range slices.Concat(d.nodes, d.lister.nodes) {
		errs = append(errs, n.client.Close())
	}
	return errors.Join(errs...)
}

package etcdlock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// A place is a ticket of this Driver's that stands in line.
type place struct {
	id     lock.LeaseID
	ticket *line.Ticket
	lease  lease
}

// Acquire implements [lock.Driver]. A waiter whose ticket expires or is deleted
// joins the line again, at the back.
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	arrival := line.NewTicket(req)
	for {
		var p place
		err := d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) (err error) {
			p, err = d.join(ctx, client, arrival.Encode(), req.TTL)
			return err
		})
		if err != nil {
			return lock.Grant{}, err
		}

		switch err := d.await(ctx, &p, req.Wait-time.Since(arrival.Since)); {
		case err == nil:
			return lock.Grant{
				ID: p.id, Fence: p.ticket.Fence, TTL: p.lease.ttl, Start: p.lease.start,
				Revoked: p.ticket.Gone(), Contended: p.ticket.Contended(),
			}, nil
		case !errors.Is(err, line.ErrGone) && !errors.Is(err, lock.ErrLost):
			d.withdraw(ctx, p, err)
			return lock.Grant{}, err
		}
	}
}

// join writes a ticket and waits for the watch to bring it back, for by then the
// view has every earlier one.
func (d *Driver) join(ctx context.Context, client *clientv3.Client, text string, ttl time.Duration) (place, error) {
	l, started, err := d.lease(ctx, client, ttl)
	if err != nil {
		return place{}, err
	}
	p := place{id: lock.LeaseID(rand.Text()), lease: l}
	key := d.key(p.id)
	put, err := client.Put(ctx, key, text, clientv3.WithLease(p.lease.id))
	if err = cmp.Or(err, <-started); err == nil {
		p.ticket, err = d.view.claim(ctx, key, put.Header.Revision, p.lease)
	}
	if err != nil {
		// The put may have been applied, or may yet be. Deleting the key would
		// miss the second case; without its lease, the put fails.
		d.revoke(p.lease)
	}
	return p, err
}

// await waits for a ticket's turn, and keeps its lease alive meanwhile.
func (d *Driver) await(ctx context.Context, p *place, wait time.Duration) error {
	for began := time.Now(); ; {
		left, untilRenewal := wait-time.Since(began), p.lease.ttl/3-time.Since(p.lease.start)
		// Losing the member brings the renewal forward, to learn if etcd is down.
		linked, cancel := d.conn.whileLinked(ctx)
		err := d.view.line.Await(linked, p.ticket, min(left, untilRenewal))
		cancel()
		if renew := errors.Is(err, context.Canceled) || errors.Is(err, lock.ErrHeld) && left > untilRenewal; !renew {
			return err
		}

		start := time.Now()
		err = d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
			_, err := keepAlive(ctx, client, p.lease.id)
			return err
		})
		if err != nil {
			return err
		}
		p.lease.start = start
	}
}

// withdraw takes a ticket out of the line. After a refusal it does so before it
// returns, so that the caller's next request cannot be refused on its account.
func (d *Driver) withdraw(ctx context.Context, p place, cause error) {
	refused := errors.Is(cause, lock.ErrHeld) || errors.Is(cause, lock.ErrPermitsMismatch)
	if refused && d.Release(ctx, p.id) == nil {
		return
	}
	d.cleanUp(p.lease.ttl, func(ctx context.Context, client *clientv3.Client) error {
		_, err := client.Delete(ctx, d.key(p.id))
		return err
	})
}

package mysqllock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

// Acquire implements [lock.Driver]. A waiter whose ticket expires joins the line again,
// at the back.
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	ticket := line.NewTicket(req)
	text, ttl := ticket.Encode(), inMicros(req.TTL)
	for {
		grant := lock.Grant{ID: lock.LeaseID(rand.Text()), TTL: ttl.duration(), Start: time.Now()}
		key := digestOf(grant.ID)
		_, attempts, err := d.courier.send(ctx, batch{join: []arrival{{key, ttl, text}}})
		if err == nil {
			if err = d.await(ctx, &grant, req.Wait-time.Since(ticket.Since)); err == nil {
				return grant, nil
			}
		}
		if attempts > 0 {
			d.withdraw(ctx, grant, err)
		}
		if !errors.Is(err, line.ErrGone) {
			return lock.Grant{}, err
		}
		if time.Since(ticket.Since)-lock.CallTimeout > req.Wait {
			return lock.Grant{}, fmt.Errorf("%w: mysql at %s takes longer to answer than the TTL of %v", lock.ErrUnavailable, d.courier.address, req.TTL)
		}
	}
}

// await waits for the turn of a ticket that has joined, and completes its grant.
func (d *Driver) await(ctx context.Context, grant *lock.Grant, wait time.Duration) error {
	key := digestOf(grant.ID)
	t := d.view.ticket(key)
	if t == nil {
		return line.ErrGone
	}
	grant.Fence = t.Fence
	if err := d.view.line.Await(ctx, t, 0); wait <= 0 || !errors.Is(err, lock.ErrHeld) {
		return err
	}

	waiting, end := context.WithCancelCause(ctx)
	defer end(nil)
	w := &waiter{ticket: t, digest: key, ttl: grant.TTL, start: grant.Start, end: end}
	defer d.audience.attend(t.Names...)()
	stop := d.audience.keepAlive(w)
	d.courier.rouse()
	err := d.view.line.Await(waiting, t, wait)
	stop()

	switch grant.Start = w.start; {
	case errors.Is(err, context.Canceled):
		return cmp.Or(ctx.Err(), context.Cause(waiting))
	case err == nil && d.view.ticket(key) == nil: // its turn came too late
		return line.ErrGone
	}
	return err
}

// withdraw takes a ticket out of the line, and keeps trying for as long as that would take
// to expire. After a refusal it waits for that, so that the caller's next request cannot be
// refused on its account.
func (d *Driver) withdraw(ctx context.Context, grant lock.Grant, cause error) {
	posted := d.courier.post(batch{withdraw: []digest{digestOf(grant.ID)}}, grant.TTL+lock.CallTimeout)
	if errors.Is(cause, lock.ErrHeld) || errors.Is(cause, lock.ErrPermitsMismatch) {
		_, _ = d.courier.await(ctx, posted) // the refusal stands either way
	}
}

package zklock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
	"github.com/lockstock/lockstock/pkg/pause"
)

const maxFence = 1<<53 - 1

// Acquire implements [lock.Driver]. A waiter whose session expires, or whose
// ticket is deleted, joins the line again, at the back.
func (d *Driver) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	arrival := line.NewTicket(req)
	for {
		s, err := d.session(req.TTL)
		if err != nil {
			return lock.Grant{}, err
		}
		var p *place
		err = s.call(ctx, func(ctx context.Context) (err error) {
			p, err = s.join(ctx, arrival.Encode(), req.TTL)
			return err
		})
		if err != nil {
			return lock.Grant{}, err
		}

		grant, err := p.await(ctx, req.Wait-time.Since(arrival.Since))
		if err == nil {
			return grant, nil
		}
		p.remove()
		if errors.Is(err, lock.ErrHeld) || errors.Is(err, lock.ErrPermitsMismatch) {
			// The caller's next request must not be refused on this one's account.
			_ = p.call(ctx, p.awaitRemoval) // which goes on in any case
		}
		if !errors.Is(err, line.ErrGone) && !errors.Is(err, lock.ErrLost) {
			return lock.Grant{}, err
		}
	}
}

// join writes a ticket and waits for the view to have it, for by then it has every
// earlier one. Each attempt has a new name, so that a name has one zxid for ever.
func (s *session) join(ctx context.Context, text string, ttl time.Duration) (*place, error) {
	for {
		start := time.Now()
		ttl := min(ttl, longestTTL(s.link.state().timeout))
		if err := s.link.outlast(ctx, start.Add(ttl)); err != nil {
			return nil, err
		}
		p := s.newPlace(start, ttl)
		err := s.checkDir(s.try(ctx, func() error { return p.create(text) }))
		if err == nil {
			p.ticket, err = s.view.find(ctx, p.node)
		}
		if err == nil {
			return p, nil
		}

		p.remove() // it may have been written, or may yet be
		if err := p.awaitRemoval(ctx); err != nil {
			return nil, err
		}
		pause.For(ctx, retryPause)
	}
}

// await waits for the ticket's turn, and starts its lease.
func (p *place) await(ctx context.Context, wait time.Duration) (lock.Grant, error) {
	if p.ticket.Fence > maxFence {
		return lock.Grant{}, fmt.Errorf("%w: ZooKeeper's zxid %#x is too high for a fence", lock.ErrUnavailable, p.ticket.Fence)
	}
	for began := time.Now(); ; {
		left := wait - time.Since(began)
		err := p.session.view.line.Await(ctx, p.ticket, min(left, lock.CallTimeout))
		if err == nil {
			return p.grant(ctx)
		}
		if !errors.Is(err, lock.ErrHeld) || left <= lock.CallTimeout {
			return lock.Grant{}, err
		}
		// No news may mean that ZooKeeper is down.
		if err := p.call(ctx, p.session.catchUp); err != nil {
			return lock.Grant{}, err
		}
	}
}

func (p *place) grant(ctx context.Context) (lock.Grant, error) {
	start := p.start
	if time.Since(start) > p.ttl/4 {
		start = time.Now()
		if err := p.call(ctx, p.prove); err != nil {
			return lock.Grant{}, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expiry = time.AfterFunc(p.ttl, func() { p.remove() })
	return lock.Grant{ID: p.id, Fence: p.ticket.Fence, TTL: p.ttl, Start: start, Revoked: p.ticket.Gone()}, nil
}

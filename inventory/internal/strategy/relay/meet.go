package relay

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	meetTimeout = 2 * time.Second

	// claimPeriod keeps replicas that cannot reach each other, or are all slow, from forever changing places.
	claimPeriod = 10 * time.Second

	// maxIdle is how long a link outlasts the last crowd.
	maxIdle = time.Minute
)

// keepInTouch looks for the hub once in a spell, while there is a crowd.
func (r *Relay) keepInTouch(ctx context.Context) {
	defer r.useLink(ctx, nil)
	for ctx.Err() == nil {
		select {
		case <-r.sawCrowd:
			if err := r.meet(ctx); err != nil && ctx.Err() == nil {
				r.Log.Debug("taking own turns, for want of a hub", "error", err)
			}
			pause.For(ctx, spell)
		case <-time.After(maxIdle):
			r.useLink(ctx, nil)
		case <-ctx.Done():
		}
	}
}

// meet links this replica to the hub, or else makes it the hub.
func (r *Relay) meet(running context.Context) error {
	ctx, cancel := context.WithTimeout(running, meetTimeout)
	defer cancel()
	known, err := r.join(ctx, running)
	if err == nil || known == nil || time.Since(r.claimed) < claimPeriod {
		return err
	}
	r.claimed = time.Now()
	if known.Address != "" {
		r.Log.Warn("replacing the hub", "address", known.Address, "error", err)
	}
	if r.hub == nil {
		if r.hub, err = openHub(r.Config, r.identity); err != nil {
			r.Log.Warn("this replica cannot be the hub; see --relay-listen", "error", err)
			return err
		}
	}
	if err = r.DB.ReplaceHub(ctx, *known, store.Hub{PublicKey: r.identity.publicKey, Address: r.hub.address}); err == nil {
		_, err = r.join(ctx, running) // another may have been first
	}
	return err
}

// join brings the link into line with the database. If it is the hub that fails, it returns that too.
func (r *Relay) join(ctx, running context.Context) (failing *store.Hub, _ error) {
	known, err := r.DB.Hub(ctx)
	switch l := r.link.Load(); {
	case err != nil:
		return nil, err
	case known == store.Hub{}:
		return &known, errNoHub
	case known.PublicKey == r.identity.publicKey:
		r.useLink(running, nil)
		return nil, nil
	case l != nil && l.to == known && l.open.Err() == nil:
		if l.slow.Swap(false) {
			return &known, errSlow
		}
		return nil, nil
	}
	if err := r.DB.AddGuest(ctx, r.identity.publicKey); err != nil {
		return nil, err
	}
	l, err := dial(ctx, known, r.identity)
	if err != nil {
		return &known, err
	}
	r.Log.Info("passing commands to the hub", "address", known.Address)
	r.useLink(running, l)
	return nil, nil
}

// useLink gives the commands that are on the old link time to be answered.
func (r *Relay) useLink(ctx context.Context, l *link) {
	if old := r.link.Swap(l); old != nil {
		r.running.Go(func() { old.retire(ctx) })
	}
}

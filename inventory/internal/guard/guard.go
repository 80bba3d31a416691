// Package guard holds the strategies: the ways of keeping batches that touch the
// same resource apart.
package guard

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
)

// A Strategy is one variation of the write path.
type Strategy struct {
	Guard

	Check store.Check

	// Overlap lets even one replica's batches work on a resource at once.
	Overlap bool
}

// A Guard says when a batch may go ahead.
type Guard interface {
	// Admit returns a permit for all the names, or a [*lock.HeldError] after
	// standing in line for as long as wait.
	Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error)

	// Ping returns nil if the guard can admit batches now.
	Ping(ctx context.Context) error

	Close() error
}

// A Permit is a batch's turn. A [*lock.Lease] is one, and says what the methods
// mean.
type Permit interface {
	Context() context.Context
	Fence() lock.Fence
	Renew(ctx context.Context) error
	Release(ctx context.Context) error
}

// Lock takes fenced locks, and checks every commit. It owns the locker.
func Lock(locker *lock.Locker) Strategy {
	return Strategy{Guard: locks{locker}}
}

// Optimistic takes no lock. The revision check alone keeps batches apart.
func Optimistic() Strategy { return Strategy{Guard: unlocked{}} }

// Pessimistic leaves it to the database's row locks.
func Pessimistic() Strategy { return Strategy{Guard: unlocked{}, Check: store.ByRowLock} }

// Conditional is [Optimistic], but plain sales conflict only when the stock runs out.
func Conditional() Strategy { return Strategy{Guard: unlocked{}, Check: store.ByStock} }

// UnsafeLocal takes a mutex inside this process, and then writes blindly. That is
// right on one replica, and oversells on two.
func UnsafeLocal() Strategy {
	return Strategy{Guard: locks{lock.New(memlock.New(), lock.Options{})}, Check: store.Unchecked}
}

// UnsafeUnfenced takes the distributed locks, and then writes blindly, however long
// that takes. It is right until a holder is paused past its TTL.
func UnsafeUnfenced(locker *lock.Locker) Strategy {
	return Strategy{Guard: trusting{locks{locker}}, Check: store.Unchecked}
}

// UnsafeNone takes no lock, and writes blindly. It oversells even on one replica.
func UnsafeNone() Strategy {
	return Strategy{Guard: unlocked{}, Check: store.Unchecked, Overlap: true}
}

type locks struct{ *lock.Locker }

func (l locks) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	lease, err := l.AcquireRequest(ctx, lock.Request{Names: names, Wait: wait})
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// trusting gives out permits that never learn of their loss.
type trusting struct{ Guard }

func (t trusting) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	permit, err := t.Guard.Admit(ctx, names, wait)
	return trusted{permit}, err
}

type trusted struct{ Permit }

func (trusted) Context() context.Context { return context.Background() }

// unlocked admits everyone at once, and is its own permit.
type unlocked struct{}

func (u unlocked) Admit(context.Context, []string, time.Duration) (Permit, error) { return u, nil }

func (unlocked) Ping(context.Context) error    { return nil }
func (unlocked) Close() error                  { return nil }
func (unlocked) Context() context.Context      { return context.Background() }
func (unlocked) Fence() lock.Fence             { return 0 }
func (unlocked) Renew(context.Context) error   { return nil }
func (unlocked) Release(context.Context) error { return nil }

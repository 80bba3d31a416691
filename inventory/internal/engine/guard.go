package engine

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A Guard says when a batch may go ahead. The default one is [Locks].
type Guard interface {
	// Admit returns a permit for all the names. If someone else still has any of
	// them after as long as wait, it returns a [*lock.HeldError].
	Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error)
}

// A Permit is a batch's turn. A [*lock.Lease] is one, and says what the methods mean.
type Permit interface {
	Context() context.Context
	Fence() lock.Fence
	Renew(ctx context.Context) error
	Release(ctx context.Context) error
}

// Locks returns the guard that takes one lease on all of a batch's resources.
func Locks(locker *lock.Locker) Guard { return locks{locker} }

type locks struct{ *lock.Locker }

func (l locks) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	lease, err := l.AcquireRequest(ctx, lock.Request{Names: names, Wait: wait})
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// NoLocks admits every batch at once, with no fence. The commit's check still keeps stock right.
var NoLocks Guard = noLocks{}

// noLocks is its own permit.
type noLocks struct{}

func (n noLocks) Admit(context.Context, []string, time.Duration) (Permit, error) { return n, nil }

func (noLocks) Context() context.Context      { return context.Background() }
func (noLocks) Fence() lock.Fence             { return 0 }
func (noLocks) Renew(context.Context) error   { return nil }
func (noLocks) Release(context.Context) error { return nil }

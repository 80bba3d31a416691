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

// A Permit is a batch's turn. [lock.Lease] says what all its methods but Keep mean.
type Permit interface {
	Context() context.Context
	Fence() lock.Fence
	Renew(ctx context.Context) error
	Release(ctx context.Context) error

	// Keep offers the permit back to its guard, for the next batch. If the guard takes it, it
	// is the guard's to release.
	Keep() (taken bool)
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
func (noLocks) Keep() bool                    { return false }

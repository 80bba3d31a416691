package engine

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// maxIdle is how long a kept lease waits for the next batch.
	maxIdle = 5 * time.Millisecond

	// maxKept is how long after its grant a lease may still be kept. It bounds the wait of a
	// rival that the holder does not hear of, such as a replica of the first release.
	maxKept = 50 * time.Millisecond
)

// Locks returns the guard that takes one lease on all of a batch's resources.
//
// While nobody else wants a resource, it keeps the lease from one batch to the next. That
// saves two trips to the lock store and, since the fence stays the same, [store.Store.Load].
func Locks(locker *lock.Locker) Guard { return &locks{locker: locker} }

type locks struct {
	locker *lock.Locker

	// idle is the turn that was last kept. Whoever takes it from here, unless that is the
	// turn itself, tells it the fate of its lease.
	idle atomic.Pointer[turn]
}

// A turn is one batch's use of a lease.
type turn struct {
	*lock.Lease
	guard   *locks
	names   []string
	granted time.Time

	// claimed tells a turn that was kept whether the next batch has taken its lease over.
	claimed chan bool
}

func (l *locks) Admit(ctx context.Context, names []string, wait time.Duration) (Permit, error) {
	if idle := l.idle.Swap(nil); idle != nil {
		suits := slices.Equal(idle.names, names) && idle.keepable()
		if idle.claimed <- suits; suits {
			return l.newTurn(idle.Lease, names, idle.granted), nil
		}
	}
	lease, err := l.locker.AcquireRequest(ctx, lock.Request{Names: names, Wait: wait})
	if err != nil {
		return nil, err
	}
	return l.newTurn(lease, names, time.Now()), nil
}

func (l *locks) newTurn(lease *lock.Lease, names []string, granted time.Time) *turn {
	return &turn{Lease: lease, guard: l, names: names, granted: granted, claimed: make(chan bool, 1)}
}

func (t *turn) keepable() bool {
	select {
	case <-t.Contended():
		return false
	default:
		// The next batch is unlikely to want the same several names.
		return t.Contended() != nil && len(t.names) == 1 && t.Context().Err() == nil && time.Since(t.granted) < maxKept
	}
}

func (t *turn) Keep() bool {
	if !t.keepable() {
		return false
	}
	if older := t.guard.idle.Swap(t); older != nil {
		older.claimed <- false
	}
	go t.stayIdle()
	return true
}

// stayIdle releases the lease, unless the next batch takes it over first.
func (t *turn) stayIdle() {
	idle, cancel := context.WithTimeout(t.Context(), maxIdle)
	defer cancel()
	var claimed bool
	select {
	case claimed = <-t.claimed:
	case <-t.Contended():
		claimed = t.withdraw()
	case <-idle.Done():
		claimed = t.withdraw()
	}
	if !claimed {
		_ = t.Release(context.Background()) // no batch depends on how it ends
	}
}

// withdraw reports whether a batch has claimed the lease after all.
func (t *turn) withdraw() (claimed bool) {
	return !t.guard.idle.CompareAndSwap(t, nil) && <-t.claimed
}

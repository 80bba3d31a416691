// Package lock provides fair, fenced locks over a choice of stores.
//
// # Limits
//
// No lock can stop a holder that is paused, by the garbage collector, a
// hypervisor or SIGSTOP, from waking after its lease has ended and carrying on.
// Send the lease's [Fence] with every write, and have the thing written to
// refuse a fence lower than one it has seen.
//
// A holder counts its lease on its own monotonic clock, from before it sent the
// request, and gives up a tenth of the TTL early. That assumes only that its
// clock and the store's run at rates within a tenth of each other. Redlock also
// relies on wall clocks; see package redlock.
//
// Exclusion and rising fences hold while the store keeps its data.
//
// # Use
//
// A lock is a name. A [Lease] is one timed grant of one or more locks, all or
// none. A [Locker] acquires leases through a [Driver] and renews them until they
// are released.
//
//	lease, err := locker.Acquire(ctx, "product/42") // waits in line until ctx ends
//	if err != nil {
//		return err
//	}
//	defer lease.Release(ctx)
//	work(lease.Context(), lease.Fence()) // the context ends when the lease may be lost
//
// Locks are not reentrant: a second request for a name waits for the first,
// whoever made it.
package lock

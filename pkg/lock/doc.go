// Package lock provides distributed locks that are granted in arrival order and
// come with fencing tokens. The locks live in a store of your choice, such as Redis
// or etcd.
//
// # Use
//
// A lock is identified by its name. A [Lease] is the right to hold one or more locks
// for a limited time, called its TTL. A request for several names gets all of them
// or none. A [Locker] acquires leases through the store's [Driver], and renews them
// in the background until they are released.
//
//	lease, err := locker.Acquire(ctx, "product/42") // waits in line until ctx ends
//	if err != nil {
//		return err
//	}
//	defer lease.Release(ctx)
//	work(lease.Context(), lease.Fence()) // the context ends when the lease may be lost
//
// Three calls cover the common patterns. [Locker.OncePer] runs a job that several hosts
// schedule on only one of them. [Locker.Lead] keeps one copy of a worker running, and
// [Locker.Follow] tells others which copy that is.
//
// # Limits
//
// A lock cannot stop a paused holder. A process that is paused by the garbage
// collector, a hypervisor or SIGSTOP can wake after its lease has expired and go on
// writing. To guard against that, each lease has a [Fence], a number that is higher
// for each new exclusive holder. Send it with every write, and have the database or
// service that you write to refuse a fence lower than one it has already seen.
//
// A holder must learn that its lease is over before the store gives the lock to
// someone else. So it times the lease on its own monotonic clock, starting before it
// sent the request, and ends the lease's context a tenth of the TTL early. The
// holder's clock and the store's need not show the same time, but their speeds must
// be within a tenth of each other. The Redis driver also relies on wall clocks; see
// package redlock.
//
// If the store loses its data, it can grant a lock that is still held, and its
// fences may stop rising.
//
// Locks are not reentrant. A second request for a name waits for the first to be
// released, even if the same caller made both.
package lock

// Package etcdlock keeps locks in etcd.
//
// # Limits
//
// Run etcd with auto-compaction, such as --auto-compaction-retention=5m. It keeps
// the history of every acquisition, and without compaction that fills its quota,
// after which it grants nothing.
//
// TTLs are rounded up to whole seconds, and etcd raises those below its minimum,
// which is 2 s by default. It looks for expired leases every half second.
//
// A new leader starts every TTL again. So while leaders change more often than a
// TTL, a dead holder keeps its locks, until [Driver.ForceRelease] ends them. A
// waiter cannot safely do that by itself: renewals leave no record in etcd, so
// after an election a dead holder looks the same as one that has just renewed.
//
// Give the address of every member. A Driver talks to one at a time, and moves to
// another within half a second of that one freezing, or at once if it dies. When
// it is the leader that fails, calls wait for the election, and may outlast
// [lock.CallTimeout].
//
// Every Driver is sent every acquisition and release in its namespace, and keeps
// the live ones in memory. Give unrelated work different namespaces.
//
// Fences are etcd's revisions, so they fall if it is wiped, or restored without
// etcdutl's --bump-revision.
//
// The period of [lock.Request.OncePer] is measured between the wall clocks of the
// Driver that began the last run and the one that asks now, so those must agree.
//
// # How it works
//
// An acquisition is one key, its ticket, which lists its names and mode and is
// attached to an etcd lease. Its creation revision is its place in line and its
// fence. Each Driver follows the line with one standing watch, so a waiter learns
// of its turn from the very event that deletes the ticket before it.
//
// The key is a hash of the lease id, which is random. So any process that has the
// id can renew or release, and nothing in etcd gives the id away.
//
// A busy Driver spends one write on acquiring and one on releasing, because it
// reuses a recent etcd lease, which it renews while it writes the ticket.
package etcdlock

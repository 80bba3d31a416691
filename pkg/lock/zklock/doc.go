// Package zklock keeps locks in ZooKeeper.
//
// # Limits
//
// A lease lives and dies with a session of the Driver that acquired it. No other
// Driver can renew or release it, and closing the Driver ends it.
//
// A holder or waiter that dies, freezes or is cut off blocks others until its
// session expires. A session's timeout is one and a half TTLs, and at least 3 s;
// the server moves that into its own range, which is 4 to 40 s by default. A lease
// is granted at most two thirds of the result, so see [lock.Grant.TTL], and raise
// maxSessionTimeout for TTLs over 26 s. A new leader starts every timeout again.
//
// To hold a dead holder to one TTL, set [Config.SessionTimeout] to that TTL. Leases
// are then granted two thirds of it, and renewed that much more often.
//
// The server's minSessionTimeout must be two ticks or more, as it is by default.
// The last third of a session's timeout covers the half tick for which a follower
// may keep a client's sign of life from the leader.
//
// A Driver keeps a connection for each TTL in use, up to eight, after which a
// lease shares the nearest session. By default a server refuses a host's 61st
// connection: see maxClientCnxns.
//
// Give the address of every member. A session talks to one at a time, and moves
// to the next within a second of that one freezing, or at once if it dies. When it
// is the leader that fails, calls wait for the election, and may fail with
// [lock.ErrUnavailable]. A frozen leader is replaced only after syncLimit ticks.
// A call to an ensemble that is slow, but still answers, may take up to 8 s.
//
// While a Driver holds or waits, it lists its namespace's tickets after each
// change, and reads the new ones. Give unrelated work different namespaces.
//
// Fences are zxids, so they fall if ZooKeeper is wiped or restored. They reach
// 2^53 after two million elections, and then nothing more is granted.
//
// The largest request just fits the default jute.maxbuffer. There is no TLS, and
// digest authentication sends the password in the clear.
//
// # How it works
//
// An acquisition is one ephemeral node, its ticket, which lists its names. Its
// creation zxid is its place in line and its fence, so it needs no sequence number,
// which would overflow after 2^31 tickets. Its name is a hash of the lease id,
// chosen beforehand, so a ticket whose reply was lost can still be deleted.
//
// ZooKeeper has no timer for an ephemeral node. The Driver deletes the ticket of a
// lease that is not renewed, and the session's expiry stands in for a Driver that
// cannot.
package zklock

// Package mysqllock keeps locks in MySQL or MariaDB.
//
// # Limits
//
// Locks are as safe as the database's commits. They survive a restart if commits are
// durable, and a fail-over if it loses none. Connect to the one server that takes writes.
//
// Leases expire by the database's clock, also while it is down. A clock that jumps
// forward ends them early, and so does a new primary whose clock is ahead of the old one's.
// One that goes back makes a dead holder's lease last that much longer.
// Fences are never less than that clock in microseconds, so they still rise after the
// database is restored or wiped, unless the clock has gone back.
//
// MySQL cannot wake a waiter, so a Driver polls while anyone waits or watches: with one
// query for all of them, 20 times a second, and faster while a waiter is near the front of
// a line that moves. A holder hears of a forced release at its next renewal.
//
// A Driver reads every change in its namespace and keeps the live tickets in memory, and a
// namespace commits one transaction at a time. Give unrelated work different namespaces.
//
// A Driver has one connection of its own, and makes its three tables if they are missing:
//
//	GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON locks.* TO lockstock
//
// # How it works
//
// An acquisition is one row, its ticket, which lists its names and mode. The row's key is a
// hash of the lease id, so any process that has the id can renew or release, and nothing in
// the database gives the id away.
//
// Each transaction first raises its namespace's revision, which locks that row until it
// commits. So revisions are in commit order, as AUTO_INCREMENT's numbers are not. A ticket's
// first revision is its place in line and its fence. Every change stamps the ticket with the
// new revision, and an ended ticket stays for a few seconds, so a Driver follows the line by
// asking for the rows above the last revision that it saw.
//
// A ticket holds its place until a transaction ends it, even when its time is up. Whoever
// sees it expired does that. So the row's lock decides between an expiry and a renewal, and
// no reading of the clock ever grants a lock by itself.
//
// A Driver sends all the calls that have gathered as one transaction, in one request that
// includes the COMMIT. The server never waits for the client while it holds the namespace,
// so a frozen client stalls nobody. If a statement fails at just that moment, the server
// hangs up on the client after 3 s.
package mysqllock

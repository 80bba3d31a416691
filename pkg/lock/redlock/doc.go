// Package redlock keeps locks on a majority of independent Redis nodes.
//
// # Assumptions
//
//   - The nodes are independent: no replication, no Sentinel, no Cluster. Of 2n+1
//     nodes, n may be down. A single node works.
//   - No node forgets a live lease. Set maxmemory-policy to noeviction, and either
//     set appendfsync to always or keep a restarted node away for the longest TTL.
//   - No node's wall clock jumps forward, for that ends its leases early.
//   - Clients' wall clocks are close. A client whose clock is a second behind can
//     pass those who arrived in the last second, and no others. Fences rise
//     whatever the clocks say while the nodes keep their data. After they lose it,
//     fences rise if the clocks differ by less than the time since the last grant.
//
// # Tickets
//
// A request is a ticket: its arrival stamp, the channel on which its driver
// listens, its kind, and a hash of its lease id. The id never leaves the client, so
// nothing that a node stores or publishes can be used as one.
//
// A node keeps a line of tickets for each name: the holders, then the waiters by
// stamp. It votes for a ticket that has room in all of its lines: all who are ahead
// are of its kind, and fewer than the kind allows. That is one for an exclusive
// ticket, any number for a shared one, and its size for a semaphore's. As every node
// sorts alike, the oldest ticket is first everywhere: there is no deadlock, and
// nobody starves, not even a writer among readers. redsync counts the votes and
// checks that they came in time. A ticket that falls short gives its votes back and
// keeps its place, which settles a split vote in favour of the older ticket.
//
// When a ticket leaves, the node wakes those who now have room in all of their
// lines, and a waiter asks again once a majority has woken it. Waiters expire as
// holders do, each on its own deadline, so the dead cost one TTL in all. Every call
// begins by sweeping out what has expired, and a driver makes sure that there is a
// call when the next deadline falls.
//
// # Semaphores
//
// Counting on each node is not enough: three tickets can each win two of three nodes
// while no node has more than two. So a semaphore is numbered slots, a node gives
// each slot to one ticket, and a holder has the same slot on a majority. The lease id
// names the slot, and only votes for that slot renew the lease.
//
// A ticket first asks for a slot by chance. A node that has room says which slots
// are taken, in its answers and its wake-ups, and the ticket asks next for one that
// a majority has free.
//
// A node keeps one size in a line. A request is refused unless a majority accepts its
// size, so sizes that race for an unused name can all be refused.
//
// # Fences
//
// A ticket proposes its clock, in microseconds, as its fence. A node stores that
// with its vote, and answers with its floor: the highest fence of any lease that
// has ended there. If the proposal is above every voter's floor, a majority has it
// already and the grant took one round trip. If not, a second vote stores a fence
// that is. Any two majorities share a node, so whoever had to wait for this lease
// to end meets its fence as a floor. The floor is all that a namespace keeps when no
// lock is in use.
//
// # Slow and restarted nodes
//
// No call waits for more nodes than it needs. A driver's calls reach each node in
// order, and a release that fails is sent again when the node is back. A release
// that overtakes its claim, as one from another process can, leaves a short-lived
// mark that turns the claim away.
//
// A grant or renewal that has its majority also puts the lease on the nodes that
// lack it. So a lease outlives a rolling restart, even of nodes that come back
// empty, if it is renewed between one restart and the next. A driver takes up to a
// second to notice that a node is back.
//
// # Lost keys
//
// A node that loses one key, to an eviction or a stray DEL, neither blocks a name for
// good nor passes it on before the holder's TTL is over: repair.lua says how. A lease
// whose own key is lost on a majority cannot be renewed, and is listed with the owner
// "(unknown)" and no fence until it expires.
//
// # Listing
//
// Redis runs one script at a time, so a long listing would hold up every renewal. A
// listing is therefore short steps: first a scan for the names in use, and then a
// read of the lines of those names that were asked for. It needs no index, which
// earlier releases would not keep. Each lock is shown as it was at one moment, and
// different locks at different moments.
//
// All of a driver's listings share their scans, and take turns at one step at a time,
// with rests between, on connections of their own. So a renewal waits for at most one
// step of each process that lists, however many callers it lists for.
package redlock

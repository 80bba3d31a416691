// Package redlock keeps locks on several independent Redis servers, called nodes. A
// request holds a lock once a majority of the nodes has voted for it. That is the
// Redlock algorithm, to which this package adds waiting in order, fences, shared
// locks and semaphores.
//
// # Assumptions
//
//   - The nodes are independent: no replication, no Sentinel, no Cluster. Of 2n+1
//     nodes, n may be down. A single node works.
//   - No node forgets a live lease. Set maxmemory-policy to noeviction. Also set
//     appendfsync to always, or else keep a restarted node out of service for the
//     longest TTL in use, or the longest [lock.Request.OncePer] if that is longer.
//   - No node's wall clock jumps forward, because that would end its leases early.
//   - The clients' wall clocks are close, because they order the waiters. A client
//     whose clock is a second behind can pass those who arrived in the last second,
//     and no others.
//
// While the nodes keep their data, fences rise whatever the clocks say. After the
// nodes lose it, fences still rise if the clients' clocks differ by less than the
// time since the last grant.
//
// # What redsync does
//
// The redsync library counts the votes and checks that they came in time. It never
// talks to Redis, and neither its SET NX nor its Lua scripts are run, because one
// key with one value cannot hold a line of waiters or a fence. This package sends its
// own script to each node, and shows redsync each answer as a yes or a no through the
// adapters in redsync.go.
//
// Exactly these promises rest on redsync:
//
//   - A request for votes succeeds only if a majority said yes, and the voting took less
//     than the TTL minus 1% for clock drift (Mutex.TryLockContext). When an attempt
//     fails that test, redsync is also what triggers giving its votes back.
//   - A renewal succeeds only if it passes the same test (Mutex.ExtendContext).
//   - When a grant needs a second vote (see Fences), that vote ends while the first
//     is still valid. redsync computes the deadline (Mutex.Until).
//   - A release returns as soon as a majority confirms it (Mutex.UnlockContext).
//
// Everything else rests on this module's code:
//
//   - The Lua scripts decide each node's vote. So they are what keeps a node from
//     voting for two conflicting requests, and exclusion needs both that and redsync's
//     majority. They also provide arrival order, all-or-none grants of several names,
//     shared locks, semaphores, expiry and wake-ups, and they store the fences.
//   - acquire.go chooses the fence, and does all waiting and retrying. redsync's
//     retries and random values are not used.
//   - handover.go counts the votes that come unasked (see Hand-overs).
//   - node.go and poll.go own the connections and the timeouts.
//   - A poll's tally, and not redsync's error, says why a call failed: the lock is
//     held, the lease is lost, or the store is unavailable. The tally also counts the
//     majority for listings, forced releases and pings, which do not use redsync, and
//     accepts a release on which the nodes disagree.
//   - Package lock decides when a holder must stop work. It does not use Mutex.Until.
//
// # Tickets
//
// The nodes know a request by its ticket. A ticket is made of the request's arrival
// time, the channel on which its driver listens for wake-ups, its kind (exclusive,
// shared, or a semaphore's size), and a hash of its lease id. The id itself is never
// sent, so nothing that a node stores or publishes can be used as a lease id.
//
// For each name, a node keeps a line of tickets: first the holders, then the waiters
// by arrival time. A ticket has room in a line if all the tickets ahead of it are of
// its own kind, and there are fewer of them than that kind allows. The allowance is
// one for an exclusive lock, unlimited for a shared lock, and the size for a
// semaphore. A node votes for a ticket that has room in the lines of all its names.
//
// Every node sorts waiters the same way, so the oldest is first everywhere. That
// rules out deadlock and starvation, even for a writer among readers. A ticket that
// wins only a minority gives those votes back but keeps its place in line, so when
// two tickets split the vote, the older one wins next time.
//
// When a ticket leaves, the node wakes the waiters that now have room in all of their
// lines. A waiter asks for votes again once a majority has woken it.
//
// A ticket that found all of its lines empty is told when the first rival is refused on its
// account, for [lock.Lease.Contended]. A rival of the first release does not tell it.
//
// Every ticket has its own deadline, whether it holds or waits, so the tickets of
// crashed processes expire side by side. The next live waiter therefore gets the lock
// within one TTL, however many crashed. Each run of the script begins by removing
// expired tickets, and the driver makes sure to run it when the next deadline falls.
//
// # Hand-overs
//
// Waking a waiter so that it asks again leaves the lock free for a round trip. So if the
// next in line wants one name exclusively, and has just asked, the node votes for it at once.
// "Just" is 100 ms or a fiftieth of its TTL, whichever is shorter. To the algorithm that is a
// request that was slow to arrive: the waiter needs such votes from a majority, for its latest
// request and with the same fence, and counts its TTL from when it sent that request. If it
// gets only some, it asks again as usual, and gives them back if that fails. A node that lags
// may hand over after the others have granted the lease, and is then told the lease's fence.
//
// # Semaphores
//
// It is not enough for each node to count holders. With two permits and three nodes,
// three tickets can each win two nodes while no node has more than two holders. So a
// semaphore's permits are numbered slots. A node gives each slot to one ticket, and a
// holder must have the same slot on a majority. The lease id names the slot, and only
// votes for that slot count towards a renewal.
//
// A ticket first asks for a random slot. A node that has room for it reports which
// slots are taken, in its answers and its wake-ups. The ticket then asks for a slot
// that is free on a majority.
//
// A node allows only one size in a line at a time, and a request is refused unless a
// majority accepts its size. So if requests with different sizes race for an unused
// name, all of them can be refused.
//
// # Fences
//
// Each node keeps a floor, which is the highest fence of any lease that has ended on
// that node. A request proposes its clock's time, in microseconds, as its fence. A
// node that votes for it stores the proposal and answers with the floor. If the
// proposal is above every voter's floor, the grant is complete after one round trip.
// Otherwise a second vote stores a fence that is above them all. In a hand-over, the
// node itself raises the proposal, if need be, to above its floor.
//
// In each case, a majority has stored the fence. Any two majorities share a node, so a
// request that had to wait for this lease to end will see that fence in a floor, and
// choose a higher one. When no lock is in use or watched, and no period is running,
// the floor is all that a namespace needs.
//
// # Slow and restarted nodes
//
// No call waits for more nodes than it needs. A driver's calls reach each node in
// order, and a release that fails is sent again when the node is back. A release from
// another process can still reach a node before the request that it ends. It then
// leaves a short-lived mark, which makes the node refuse that request.
//
// Once a grant or a renewal has its majority, the driver also puts the lease on the
// nodes that lack it. So a lease survives a rolling restart, even if the nodes come
// back empty, as long as it is renewed between one restart and the next. A driver
// takes up to a second to notice that a node is back.
//
// # Lost keys
//
// A node may lose one key, to an eviction or a stray DEL. That neither blocks a name
// for good nor passes it on before the holder's TTL is over; repair.lua explains how.
// If a majority loses a lease's own key, the lease cannot be renewed. Until it
// expires, it is listed with the owner "(unknown)" and no fence.
//
// # Listing
//
// Redis runs one script at a time, so one long listing would hold up every renewal.
// A listing therefore runs in short steps: it scans for the names in use, and then
// reads the lines of the names that were asked for. It uses no index, because drivers
// of earlier releases would not keep one up to date. Each lock is shown as it was at
// one moment, but different locks may be shown at different moments.
//
// All of a driver's listings share their scans, and use connections apart from those
// for locks. They run one step at a time, with rests in between. So a renewal waits
// for at most one step from each process that is listing, however many callers that
// process is serving.
//
// # Watching
//
// To watch a lock, a driver reads its line and asks the nodes to announce the next
// change of its holders. Each announcement has it read and ask again. It also reads
// once a second, because announcements can be lost and the first release makes none.
package redlock

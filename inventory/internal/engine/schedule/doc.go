// Package schedule decides which commands are committed together, and when.
//
// A [Scheduler] is a state machine with no clock, goroutine or mutex in it. Its
// driver, the engine, calls a method for each event, passes the time as an argument,
// and then carries out the [Actions]. The tests drive it with a simulated clock.
//
// # The life of a command
//
//  1. Submit puts the command in a bounded queue, or refuses it.
//  2. The scheduler starts a batch, which claims the resources of the oldest
//     commands. The driver asks for their locks. The commands stay in the queue, so
//     a wait that fails has nothing to put back.
//  3. Admit, once the locks are granted, hands the driver the commands that need only
//     those resources, including any that arrived during the wait.
//  4. Finish frees the resources, and queues again what must be retried.
//
// # Invariants
//
// Every command is answered once. It is either in the queue or with the driver,
// never both, and it returns to the queue only if the driver gives it back.
//
// A replica has at most one batch on a resource. So it takes one place in that
// resource's line for the lock, however many commands are waiting.
//
// A blocked resource, one whose lock someone keeps for a long time, delays commands
// that do not need it only until the batches ahead of them run out of patience (see
// below). With three replicas and commits of 5 ms, that is under 500 ms however long
// the lock is kept. A hot resource, one with more commands than can be served, delays
// the others only by the batches already under way: under 50 ms in the same setting.
//
// A basket, a command that needs several resources, is not starved by steady traffic
// on any of them, as long as the line for the locks takes less than the longest
// patience, 1 s. A slower line cannot be told from a blocked one, and a basket then
// gets through only when the line happens to be short.
//
// # Heuristics
//
// Each of these is here because a simulation in sim_test.go fails without it.
//
// Leader. A commit costs much the same for one command as for a hundred. So only one
// batch that is not full, the leader, runs at a time, and commands gather behind it.
// A full batch has nothing to gain by waiting, and starts at once.
//
// Wide. A batch with 100 resources counts as full too. A crowd that is spread over a
// catalogue is then written by several batches side by side, and so on several of the
// database's cores.
//
// Linger. A batch cannot add resources once it is in line. So if the leader had to
// wait for several locks, the next batch gathers for as long again, up to 25 ms,
// rather than spend that time at the back of the line.
//
// Patience. The line is fair, so a batch that waits for A and B keeps everyone from B
// for as long as A is blocked. It therefore leaves the line when its patience ends.
// A batch with one resource is in nobody's way, and keeps its place. Patience is
// three times the latest wait, between 100 ms and 1 s, so that a slow line is not
// taken for a blocked one. It falls by at most a quarter for each batch, so that one
// quick grant does not erase what was learned.
//
// Overdue. A batch that outlasts its patience stops being the leader, so that other
// resources go on without it. If it is still in line, its resources count as blocked.
//
// Setting aside. When a batch is turned back, the resources that were in its way wait
// in a batch of their own and count as blocked, while the rest go on. If all of them
// were in the way, they are split in half, until what is really blocked waits alone.
// The cause may be a slow database, which many tiny commits would slow further. That
// is why they are not split into single resources at once, and why each round has
// twice the patience of the last.
//
// Reservation. A basket that waits for A keeps later commands from B, or A and B might
// never be free at the same moment. It does not if A is blocked, as that would stall B.
//
// The last quarter. Two kinds of command may not use the last quarter of the queue,
// so that they cannot shut out the rest: those that need a blocked resource, and those
// in a rush, which means that over an eighth of the queue needs the very same resources.
//
// Too late. A command is refused at once if, at the pace of recent batches, those ahead
// of it would use up half of its caller's time. Under overload, callers would otherwise
// wait out their whole deadline only to be refused.
//
// Stopping. A batch leaves the line when its last caller gives up. A batch with one
// resource would otherwise stay there for as long as that resource is blocked.
package schedule

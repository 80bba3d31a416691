package schedule

import (
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	minPatience = 100 * time.Millisecond
	maxPatience = time.Second
	maxLinger   = 25 * time.Millisecond

	// A batch with wide resources counts as full. Their rows then cost far more than its commit.
	wide = 100

	// maxBatches leaves room to wait for every name of a lease on its own.
	maxBatches = 2 * lock.MaxNames
)

// A Batch is one wait for locks, followed by one commit.
type Batch struct {
	Resources []stock.Resource
	Wait      time.Duration // how long it may stand in line for their locks

	started  time.Time
	due      time.Time // when its patience ends or, once it has finished, its linger
	patience time.Duration
	waited   time.Duration // for its locks

	setAside, overdue, admitted bool
}

// blocked reports whether the batch may be in for a long wait for its locks. A
// batch that is merely slow to write is not blocked.
func (b *Batch) blocked() bool { return b.setAside || b.overdue && !b.admitted }

// Actions are what a scheduler asks its driver to do, in this order.
type Actions struct {
	Start []*Batch  // ask for the locks of each, and in the end call Finish
	Stop  []*Batch  // leave the line for locks, because no command needs them now
	Wake  time.Time // call Tick at this time, unless it is zero; it replaces the last one
}

// A Scheduler schedules one replica's commands, each of which carries a T. It is
// not safe for concurrent use.
type Scheduler[T any] struct {
	queue[T]
	batchMax int
	running  int           // batches that have started and not finished
	leader   *Batch        // while there is one, commands gather for the next batch
	timers   []*Batch      // those that are not yet overdue, the soonest first
	patience time.Duration // for the next batch
	pace     time.Duration // how long recent batches took, from start to finish
	actions  Actions
}

// New returns a scheduler that puts at most batchMax commands in a batch, and lets
// at most queueMax wait.
func New[T any](batchMax, queueMax int) *Scheduler[T] {
	return &Scheduler[T]{queue: newQueue[T](queueMax), batchMax: batchMax, patience: minPatience}
}

// Actions returns what the events since the last call have made necessary. The
// slices are valid until the next event.
func (s *Scheduler[T]) Actions() Actions {
	a := s.actions
	s.actions = Actions{Start: a.Start[:0], Stop: a.Stop[:0]}
	if len(s.timers) > 0 {
		a.Wake = s.timers[0].due
	}
	return a
}

// Submit queues a command, or refuses it and returns false. The deadline is when
// its caller will give up, or zero if never.
func (s *Scheduler[T]) Submit(now time.Time, c *Command[T], deadline time.Time) bool {
	ahead := time.Duration(s.ahead(c)/s.batchMax) * s.pace
	tooLate := ahead > 0 && !deadline.IsZero() && ahead > deadline.Sub(now)/2
	if tooLate || !s.push(c) {
		return false
	}
	if !slices.ContainsFunc(c.resources, s.claimed) {
		s.startDue(now)
	}
	return true
}

// Cancel says that a command's caller has given up, and reports whether the
// command was still queued. If it was not, a batch has it and may yet apply it.
func (s *Scheduler[T]) Cancel(c *Command[T]) bool {
	c.cancelled = true
	return s.Withdraw(c)
}

// Withdraw takes a command out of the queue, and reports whether it was there. If it was
// not, it goes on as if nothing had been asked.
func (s *Scheduler[T]) Withdraw(c *Command[T]) bool {
	if !s.remove(c) {
		return false
	}
	for _, r := range c.resources {
		if b := s.claims[r]; b != nil && !slices.ContainsFunc(b.Resources, s.wanted) {
			s.actions.Stop = append(s.actions.Stop, b)
		}
	}
	return true
}

// Drain cancels every queued command, and returns them for the driver to answer.
func (s *Scheduler[T]) Drain() []*Command[T] {
	drained := slices.Clone(s.commands)
	for _, c := range drained {
		s.Cancel(c)
	}
	return drained
}

// Admit says that a batch has its locks, and returns the commands that it must write.
func (s *Scheduler[T]) Admit(now time.Time, b *Batch) []*Command[T] {
	b.admitted, b.waited = true, now.Sub(b.started)
	s.patience = min(max(3*b.waited, s.patience-s.patience/4, minPatience), maxPatience)
	return s.take(b, s.batchMax)
}

// Fail says that the lock store failed a batch, and returns all the commands that
// were waiting for it, for the driver to answer.
func (s *Scheduler[T]) Fail(b *Batch) []*Command[T] { return s.take(b, len(s.commands)) }

// Finish ends a batch. Retry has those of its commands that were neither applied
// nor answered, and blocked has those of its resources that someone else may hold.
// The scheduler may change both slices.
func (s *Scheduler[T]) Finish(now time.Time, b *Batch, retry []*Command[T], blocked []stock.Resource) {
	s.running--
	s.timers = slices.DeleteFunc(s.timers, func(t *Batch) bool { return t == b })
	s.unclaim(b)
	if b.admitted {
		s.pace += (now.Sub(b.started) - s.pace) / 4
	}
	s.putBack(retry)
	if len(blocked) > 0 {
		s.setAside(now, b, blocked)
	}
	if s.leader == b {
		if linger := min(b.waited, maxLinger).Truncate(time.Millisecond); linger > 0 && len(b.Resources) > 1 {
			s.setTimer(b, now.Add(linger))
		} else {
			s.leader = nil
		}
	}
	s.startDue(now)
}

// Tick says that time has passed. A call that comes too early does no harm.
func (s *Scheduler[T]) Tick(now time.Time) {
	for len(s.timers) > 0 && !s.timers[0].due.After(now) {
		b := s.timers[0]
		s.timers = slices.Delete(s.timers, 0, 1)
		b.overdue = true
		if s.leader == b {
			s.leader = nil
		}
	}
	s.startDue(now)
}

// startDue starts every full batch and, if there is no leader, one that is not full.
func (s *Scheduler[T]) startDue(now time.Time) {
	for s.running < maxBatches && (s.leader == nil || len(s.commands) >= s.batchMax || s.free >= wide) {
		resources, full := s.plan(s.batchMax)
		if resources == nil || !full && s.leader != nil {
			return
		}
		b := &Batch{Resources: resources, patience: s.patience}
		if !full {
			s.leader = b
		}
		s.start(now, b)
	}
}

// setAside gives the resources that blocked a batch a batch of their own to wait
// in, or two if all of its resources did.
func (s *Scheduler[T]) setAside(now time.Time, from *Batch, blocked []stock.Resource) {
	size := len(blocked)
	if size == len(from.Resources) {
		size = (size + 1) / 2
	}
	blocked = slices.DeleteFunc(blocked, func(r stock.Resource) bool { return !s.wanted(r) || s.claimed(r) })
	for resources := range slices.Chunk(blocked, size) {
		if s.running < maxBatches {
			s.start(now, &Batch{Resources: resources, patience: min(2*from.patience, maxPatience), setAside: true})
		}
	}
}

func (s *Scheduler[T]) start(now time.Time, b *Batch) {
	b.started, b.Wait = now, b.patience
	if len(b.Resources) == 1 { // it keeps nobody from any other resource
		b.Wait = lock.Forever
	}
	s.claim(b)
	s.running++
	s.setTimer(b, now.Add(b.patience))
	s.actions.Start = append(s.actions.Start, b)
}

func (s *Scheduler[T]) setTimer(b *Batch, due time.Time) {
	b.due = due
	i, _ := slices.BinarySearchFunc(s.timers, b, func(x, y *Batch) int { return x.due.Compare(y.due) })
	s.timers = slices.Insert(s.timers, i, b)
}

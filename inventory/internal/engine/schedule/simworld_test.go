package schedule

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	ms = time.Millisecond

	// roundTrip is the mean time that the lock store takes to grant or release.
	roundTrip = ms

	// rowLockWait is how long the database waits for a locked row before it gives up.
	rowLockWait = 200 * ms
)

// A setup describes a deployment.
type setup struct {
	replicas, batchMax, queueMax int
	connections                  int           // how many commits the database works on at once
	perBatch, perCommand         time.Duration // what a commit costs
	mishaps                      float64       // the chance of each of a lost lease and a lock store's error
	traffic                      time.Duration // how long callers keep coming
}

var usual = setup{replicas: 3, batchMax: 100, queueMax: 1000, connections: 4, perBatch: 4 * ms, perCommand: ms / 20, traffic: 3 * time.Second}

// A world is replicas, a lock store, a database and callers, on a simulated clock.
// Whatever the scenario, it checks the scheduler's invariants.
type world struct {
	setup
	t      *testing.T
	rand   *rand.Rand
	now    time.Duration
	events []event // the soonest last

	fleet      []*replica
	line       []*ticket       // in order of arrival, holders included
	freeAt     []time.Duration // for each connection
	lockedRow  stock.Resource
	unanswered int
}

type event struct {
	at time.Duration
	do func()
}

// simulate runs a scenario for each seed, until nothing is left to happen.
func simulate(t *testing.T, s setup, seeds uint64, scenario func(*world)) {
	t.Helper()
	for seed := range seeds {
		t.Run("seed="+strconv.FormatUint(seed, 10), func(t *testing.T) {
			w := &world{setup: s, t: t, rand: rand.New(rand.NewPCG(seed, 0)), freeAt: make([]time.Duration, s.connections)}
			for range s.replicas {
				w.fleet = append(w.fleet, &replica{world: w, s: New[*order](s.batchMax, s.queueMax), batches: map[*Batch]*ticket{}, busy: map[stock.Resource]bool{}})
			}
			scenario(w)
			for len(w.events) > 0 && w.now < time.Hour {
				e := w.events[len(w.events)-1]
				w.events, w.now = w.events[:len(w.events)-1], e.at
				e.do()
			}
			if w.unanswered > 0 || len(w.line) > 0 {
				t.Errorf("at the end, %d commands have no answer and %d tickets are in line", w.unanswered, len(w.line))
			}
			for _, r := range w.fleet {
				if s := r.s; s.Len()+s.running+len(s.timers)+len(s.claims)+len(s.demand)+len(s.alike) > 0 || s.free != 0 || s.leader != nil {
					t.Errorf("at the end, a scheduler is not idle: %+v", s)
				}
			}
		})
	}
}

func (w *world) clock() time.Time { return time.Unix(0, int64(w.now)) }

func (w *world) after(d time.Duration, do func()) {
	i, _ := slices.BinarySearchFunc(w.events, w.now+d, func(e event, at time.Duration) int { return cmp.Compare(at, e.at) })
	w.events = slices.Insert(w.events, i, event{w.now + d, do})
}

// about returns between a half and one and a half times d.
func (w *world) about(d time.Duration) time.Duration {
	return time.Duration((0.5 + w.rand.Float64()) * float64(d))
}

// A ticket is a place in the lock store's line. It is granted all of its names at
// once, when no earlier ticket wants any of them.
type ticket struct {
	names   []stock.Resource
	holds   bool
	granted func()
}

func (w *world) join(t *ticket) {
	w.line = append(w.line, t)
	w.grant()
}

func (w *world) leave(t *ticket) {
	w.line = slices.DeleteFunc(w.line, func(other *ticket) bool { return other == t })
	w.grant()
}

func (w *world) waits(t *ticket) bool { return !t.holds && slices.Contains(w.line, t) }

func (w *world) grant() {
	wanted := map[stock.Resource]bool{}
	for _, t := range w.line {
		if !t.holds && !slices.ContainsFunc(t.names, func(r stock.Resource) bool { return wanted[r] }) {
			t.holds = true
			w.after(w.about(roundTrip), t.granted)
		}
		for _, r := range t.names {
			wanted[r] = true
		}
	}
}

// inTheWay returns the names that a [lock.HeldError] would.
func (w *world) inTheWay(t *ticket) []stock.Resource {
	var held, wanted []stock.Resource
	earlier := w.line[:slices.Index(w.line, t)]
	for _, r := range t.names {
		if i := slices.IndexFunc(earlier, func(e *ticket) bool { return slices.Contains(e.names, r) }); i >= 0 {
			if wanted = append(wanted, r); earlier[i].holds {
				held = append(held, r)
			}
		}
	}
	if held == nil {
		return wanted
	}
	return held
}

// hold takes locks from outside the inventory.
func (w *world) hold(d time.Duration, names ...stock.Resource) {
	t := &ticket{names: names}
	t.granted = func() { w.after(d, func() { w.leave(t) }) }
	w.join(t)
}

// commit returns how long a commit of n commands takes, with its wait for a connection.
func (w *world) commit(n int) time.Duration {
	if n == 0 {
		return 0
	}
	i := slices.Index(w.freeAt, slices.Min(w.freeAt))
	w.freeAt[i] = max(w.freeAt[i], w.now) + w.about(w.perBatch) + time.Duration(n)*w.perCommand
	return w.freeAt[i] - w.now
}

// A replica drives a scheduler as the engine does.
type replica struct {
	*world
	s       *Scheduler[*order]
	batches map[*Batch]*ticket
	busy    map[stock.Resource]bool
	wake    time.Time
}

func (r *replica) act() {
	a := r.s.Actions()
	for _, b := range a.Start {
		r.start(b)
	}
	for _, b := range a.Stop {
		if t := r.batches[b]; r.waits(t) {
			r.leave(t)
			r.after(roundTrip, func() { r.finish(b, nil, nil) })
		}
	}
	if !a.Wake.Equal(r.wake) {
		if r.wake = a.Wake; !a.Wake.IsZero() {
			r.after(a.Wake.Sub(r.clock()), func() {
				if r.wake.Equal(a.Wake) {
					r.s.Tick(r.clock())
					r.act()
				}
			})
		}
	}
}

func (r *replica) start(b *Batch) {
	for _, name := range b.Resources {
		if r.busy[name] {
			r.t.Fatalf("a replica has two batches on %s", name)
		}
		r.busy[name] = true
	}
	t := &ticket{names: b.Resources}
	t.granted = func() { r.write(b, t) }
	r.batches[b] = t
	if r.rand.Float64() < r.mishaps {
		r.after(roundTrip, func() {
			for _, c := range r.s.Fail(b) {
				r.answer(c.Value, &c.Value.tally.failed)
			}
			r.finish(b, nil, nil)
		})
		return
	}
	r.join(t)
	if b.Wait != lock.Forever && !t.holds {
		r.after(b.Wait, func() {
			if r.waits(t) {
				blocked := r.inTheWay(t)
				r.leave(t)
				r.finish(b, nil, blocked)
			}
		})
	}
}

func (r *replica) write(b *Batch, t *ticket) {
	commands := r.s.Admit(r.clock(), b)
	r.act()
	if len(commands) > r.batchMax {
		r.t.Fatalf("a batch has %d commands", len(commands))
	}
	stuck := false
	for _, c := range commands {
		if c.Value.taken || c.Value.answered || slices.ContainsFunc(c.resources, func(name stock.Resource) bool { return !slices.Contains(t.names, name) }) {
			r.t.Fatalf("a batch on %q was given %+v, which needs %q", t.names, c.Value, c.resources)
		}
		c.Value.taken = true
		stuck = stuck || slices.Contains(c.resources, r.lockedRow)
	}
	took, lost := rowLockWait, r.rand.Float64() < r.mishaps
	if !stuck {
		took = r.commit(len(commands))
	}
	if lost {
		r.leave(t)
	}
	r.after(took+r.about(roundTrip), func() {
		r.leave(t)
		var retry []*Command[*order]
		var blocked []stock.Resource
		for _, c := range commands {
			switch o := c.Value; {
			case lost || stuck && len(c.resources) == 1:
				o.taken, retry = false, append(retry, c)
			case o.gaveUp:
			case stuck:
				r.answer(o, &o.tally.failed)
			default:
				r.answer(o, &o.tally.served)
			}
		}
		if stuck && !lost {
			blocked = slices.Clone(b.Resources)
		}
		r.finish(b, retry, blocked)
	})
}

func (r *replica) finish(b *Batch, retry []*Command[*order], blocked []stock.Resource) {
	delete(r.batches, b)
	for _, name := range b.Resources {
		delete(r.busy, name)
	}
	r.s.Finish(r.clock(), b, retry, blocked)
	r.act()
}

// An order is what a simulated caller submits.
type order struct {
	tally                   *answers
	placed                  time.Duration
	then                    func()
	taken, answered, gaveUp bool
}

// answers counts what became of a group of callers.
type answers struct {
	served, refused, failed, timedOut int
	worst                             time.Duration // of their waits
}

func (w *world) answer(o *order, count *int) {
	if o.answered {
		w.t.Fatalf("a command was answered twice: %+v", o)
	}
	o.answered = true
	w.unanswered--
	*count++
	o.tally.worst = max(o.tally.worst, w.now-o.placed)
	o.then()
}

// callers are a group who order alike.
type callers struct {
	tally   *answers
	basket  func() []stock.Resource
	timeout time.Duration // zero if they never give up
}

func (w *world) place(by callers, then func()) {
	r := w.fleet[w.rand.IntN(len(w.fleet))]
	o := &order{tally: by.tally, placed: w.now, then: then}
	c := NewCommand(o, by.basket()...)
	w.unanswered++
	var deadline time.Time
	if by.timeout > 0 {
		deadline = w.clock().Add(by.timeout)
	}
	if !r.s.Submit(w.clock(), c, deadline) {
		w.answer(o, &by.tally.refused)
		return
	}
	r.act()
	if by.timeout > 0 {
		w.after(by.timeout, func() {
			if o.answered {
				return
			}
			if queued := r.s.Cancel(c); queued == o.taken {
				w.t.Fatalf("Cancel returned %v for %+v", queued, o)
			}
			r.act()
			o.gaveUp = true
			w.answer(o, &by.tally.timedOut)
		})
	}
}

// every does something at random times, a mean of gap apart, while traffic lasts.
func (w *world) every(gap time.Duration, do func()) {
	w.after(time.Duration(w.rand.ExpFloat64()*float64(gap)), func() {
		if w.now < w.traffic {
			do()
			w.every(gap, do)
		}
	})
}

// stream sends orders a mean of gap apart, whether or not they are answered.
func (w *world) stream(gap time.Duration, by callers) {
	w.every(gap, func() { w.place(by, func() {}) })
}

// crowd starts n buyers, each of whom orders again soon after each answer.
func (w *world) crowd(n int, by callers) {
	var again func()
	again = func() {
		if w.now < w.traffic {
			w.after(w.about(2*ms), func() { w.place(by, again) })
		}
	}
	for range n {
		again()
	}
}

// anyOf returns baskets that have the given names, and size of the n numbered products.
func (w *world) anyOf(n, size int, names ...stock.Resource) func() []stock.Resource {
	return func() []stock.Resource {
		basket := slices.Clone(names)
		for range size {
			basket = append(basket, stock.Resource(strconv.Itoa(w.rand.IntN(n))))
		}
		slices.Sort(basket)
		return slices.Compact(basket)
	}
}

func only(names ...stock.Resource) func() []stock.Resource {
	return func() []stock.Resource { return names }
}

package mysqllock

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

const (
	// An ended ticket's row stays for keepEnded, so that other Drivers can read of its end.
	// One that looks less often reads all the live tickets instead.
	keepEnded   = 3 * time.Second
	sweepPeriod = time.Second

	maxReaped = 5000 // in one transaction
)

var errGap = errors.New("cannot follow the line")

// A view is a namespace's line as it stood at some revision. A view that is behind grants
// late but never early, since no ticket can join ahead of another.
type view struct {
	line line.Line

	mu      sync.Mutex // readers of the line hold it too, so that they see news whole
	entries map[digest]*entry
	now     micros   // when it was read
	soonest micros   // no ticket expires before this
	ended   []ending // that are not yet swept, in order
}

type entry struct {
	ticket *line.Ticket
	ends   micros
}

type ending struct {
	revision revision
	at       micros
}

// apply brings the view up to date. It returns errGap if that takes news since revision zero.
// Tickets that live on stay as they are, so their waiters notice nothing.
func (v *view) apply(n news) error {
	if !n.complete() {
		return errGap
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if n.since == 0 {
		v.ended = nil
		v.keepOnly(n.changes)
	}
	slices.SortFunc(n.changes, func(a, b change) int { return cmp.Compare(a.fence, b.fence) })
	var gone []digest
	var ended []ending
	for _, c := range n.changes {
		if c.ended {
			gone, ended = append(gone, c.digest), append(ended, ending{c.revision, c.ends})
		} else if err := v.put(c); err != nil {
			return err
		}
	}
	v.remove(gone)

	slices.SortFunc(ended, func(a, b ending) int { return cmp.Compare(a.revision, b.revision) })
	v.ended = append(v.ended, ended...)
	for len(v.ended) > 0 && v.ended[0].revision <= n.swept {
		v.ended = v.ended[1:]
	}
	v.now = n.now
	return nil
}

// keepOnly removes all but these tickets, where they have not ended.
func (v *view) keepOnly(all []change) {
	live := map[digest]lock.Fence{}
	for _, c := range all {
		if !c.ended {
			live[c.digest] = c.fence
		}
	}
	var gone []digest
	for d, e := range v.entries {
		if live[d] != e.ticket.Fence {
			gone = append(gone, d)
		}
	}
	v.remove(gone)
}

// put fails on a ticket that it cannot read, which might be holding any name.
func (v *view) put(c change) error {
	v.soonest = min(v.soonest, c.ends)
	if e := v.entries[c.digest]; e != nil {
		e.ends = c.ends
		return nil
	}
	t, err := line.Decode(c.fence, c.ticket)
	if err != nil {
		// Or it came back with a restore, and the news has only its renewal.
		return fmt.Errorf("%w: the row of lockstock_tickets with the fence %d is %w", errGap, c.fence, err)
	}
	v.entries[c.digest] = &entry{ticket: t, ends: c.ends}
	v.line.Join(t)
	return nil
}

func (v *view) remove(digests []digest) {
	var tickets []*line.Ticket
	for _, d := range digests {
		if e := v.entries[d]; e != nil {
			delete(v.entries, d)
			tickets = append(tickets, e.ticket)
		}
	}
	v.line.Leave(tickets...)
}

// expired returns tickets whose time was up when the view was read.
func (v *view) expired() (digests []digest) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.now < v.soonest {
		return nil
	}
	v.soonest = math.MaxInt64
	for d, e := range v.entries {
		if v.soonest = min(v.soonest, e.ends); e.ends <= v.now && len(digests) < maxReaped {
			digests = append(digests, d)
		}
	}
	return digests
}

func (v *view) hasExpired(d digest) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	e := v.entries[d]
	return e != nil && e.ends <= v.now
}

// sweepable returns the revision up to which ended tickets should be deleted now, or zero.
func (v *view) sweepable() (upTo revision) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// If the clock has gone back, rows are dated ahead, and must not hold up the sweep until it catches up.
	age := func(e ending) time.Duration { return (v.now - e.at).duration().Abs() }
	if len(v.ended) == 0 || age(v.ended[0]) < keepEnded+sweepPeriod {
		return 0
	}
	for _, e := range v.ended {
		if age(e) < keepEnded {
			break
		}
		upTo = e.revision
	}
	return upTo
}

// ticket returns nil for one that is not in line, or has expired.
func (v *view) ticket(d digest) *line.Ticket {
	v.mu.Lock()
	defer v.mu.Unlock()
	if e := v.entries[d]; e != nil && e.ends > v.now {
		return e.ticket
	}
	return nil
}

func (v *view) holders(name string) []digest {
	v.mu.Lock()
	defer v.mu.Unlock()
	return line.HolderKeys(&v.line, name, v.entries, func(e *entry) *line.Ticket { return e.ticket })
}

func (v *view) list(prefix string) []lock.Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.line.List(prefix)
}

func (v *view) status(name string) lock.Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.line.Status(name)
}

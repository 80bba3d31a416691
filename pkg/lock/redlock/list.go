package redlock

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/lock"
)

// unknownOwner is what repair.lua calls the owner of a ticket whose record is lost.
const unknownOwner = "(unknown)"

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	page, err := d.ListPage(ctx, lock.Query{Prefix: prefix})
	return page.Locks, err
}

// ListPage implements [lock.Pager].
func (d *Driver) ListPage(ctx context.Context, q lock.Query) (lock.Page, error) {
	all, err := d.lister.namesSince(ctx, q.Began)
	if err != nil {
		return lock.Page{}, err
	}
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !q.Matches(name) })

	// It reads past the limit, so that a page does not promise more that is not there.
	var locks []lock.Status
	step := func(c call) (tally, error) { return d.lister.step(ctx, c) }
	for len(names) > 0 && (q.Limit <= 0 || len(locks) <= q.Limit) {
		n := min(len(names), linesRead)
		some, err := readLocks(step, readLines(names[:n], ticketsDescribed), names[:n])
		if err != nil {
			return lock.Page{}, err
		}
		locks, names = append(locks, some...), names[n:]
	}
	if q.Limit > 0 && len(locks) > q.Limit {
		return lock.Page{Locks: locks[:q.Limit], More: len(locks) - q.Limit + len(names)}, nil
	}
	return lock.Page{Locks: locks}, nil
}

// readLocks describes those of the names that are in use. Its first call must answer as
// [readLines] does.
func readLocks(ask func(call) (tally, error), first call, names []string) ([]lock.Status, error) {
	reports, err := ask(first)
	if err != nil {
		return nil, err
	}
	known := records{}
	for _, report := range reports.yes {
		known.learn(report[len(names):])
	}

	lines, unknown := make([][]sighting, len(names)), map[string]bool{}
	for i := range names {
		lines[i] = reports.sightings(i)
		for _, s := range lines[i] {
			if _, ok := known[s.ticket]; !ok {
				unknown[string(s.ticket)] = true
			}
		}
	}
	for tickets := range slices.Chunk(slices.Collect(maps.Keys(unknown)), ticketsDescribed) {
		reports, err := ask(call{args: []any{"describe", strings.Join(tickets, "\n")}})
		if err != nil {
			return nil, err
		}
		for _, report := range reports.yes {
			known.learn(report)
		}
	}

	var locks []lock.Status
	for i, name := range names {
		if status := known.status(name, lines[i]); len(status.Holders)+len(status.Waiters) > 0 {
			locks = append(locks, status)
		}
	}
	return locks, nil
}

// readLines is the call that returns the names' lines, and describes so many tickets.
func readLines(names []string, tickets int) call {
	return call{args: []any{"lines", strings.Join(names, "\n"), tickets}}
}

// A sighting is a ticket in one line, as the nodes together report it.
type sighting struct {
	ticket ticket
	holds  bool
}

// sightings returns the tickets in the i-th line of the answers to [readLines], in order
// of arrival. It leaves out those that cannot be on a majority.
func (t tally) sightings(i int) []sighting {
	nodes, votes := map[ticket]int{}, map[ticket]int{} // how many have it at all, and as a holder
	for _, report := range t.yes {
		for line := report[i]; len(line) >= entryWidth; line = line[entryWidth:] {
			id := ticket(line[entryWidth-ticketWidth : entryWidth])
			if nodes[id]++; line[0] == 'H' {
				votes[id]++
			}
		}
	}

	silent := len(t.answers) - t.heard()
	enough := majority(len(t.answers)) - silent
	var sightings []sighting
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		if nodes[id] >= enough {
			sightings = append(sightings, sighting{id, votes[id] >= enough})
		}
	}
	return sightings
}

// records are what the nodes have told of tickets, besides their places.
type records map[ticket]record

type record struct {
	owner string
	fence lock.Fence
}

func (r record) holder(t ticket) lock.Holder {
	return lock.Holder{Owner: r.owner, Fence: r.fence, Mode: t.mode(), Permits: t.permits(), Since: t.since()}
}

// learn takes in one node's descriptions of tickets.
func (known records) learn(descriptions []string) {
	for fields := range slices.Chunk(descriptions, 3) {
		t, fence, owner := ticket(fields[0]), lock.Fence(number(fields[1])), fields[2]
		if _, ok := known[t]; !ok || owner != unknownOwner {
			known[t] = record{owner, max(known[t].fence, fence)}
		}
	}
}

// status leaves out the tickets that ended before they were described.
func (known records) status(name string, line []sighting) lock.Status {
	status := lock.Status{Name: name}
	for _, s := range line {
		r, lives := known[s.ticket]
		switch h := r.holder(s.ticket); {
		case !lives:
		case s.holds:
			status.Holders = append(status.Holders, h)
		default:
			status.Waiters = append(status.Waiters, lock.Waiter{Owner: h.Owner, Mode: h.Mode, Permits: h.Permits, Since: h.Since})
		}
	}
	return status
}

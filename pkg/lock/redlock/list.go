package redlock

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A sighting is a ticket as the nodes report it.
type sighting struct {
	claim
	nodes, votes int // how many have it at all, and how many as a holder
	holds        bool
}

// survey returns, in order of arrival, the tickets that have a name with the prefix.
// It leaves out those that cannot be on a majority.
func (d *Driver) survey(ctx context.Context, prefix string) ([]sighting, error) {
	reports, err := d.ask(ctx, call{args: []any{"list", prefix}})
	if err != nil {
		return nil, err
	}
	seen := map[ticket]sighting{}
	for _, report := range reports.yes {
		for fields := range slices.Chunk(report, 4) {
			t, fence := ticket(fields[0]), number(fields[1])
			s := seen[t]
			s.claim = claim{ticket: t, fence: max(s.fence, fence), owner: fields[2], names: fields[3]}
			if s.nodes++; fence > 0 {
				s.votes++
			}
			seen[t] = s
		}
	}

	silent := len(d.nodes) - reports.heard()
	enough := majority(len(d.nodes)) - silent
	var sightings []sighting
	for _, t := range slices.Sorted(maps.Keys(seen)) {
		if s := seen[t]; s.nodes >= enough {
			s.holds = s.votes >= enough
			sightings = append(sightings, s)
		}
	}
	return sightings, nil
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	sightings, err := d.survey(ctx, prefix)
	if err != nil {
		return nil, err
	}
	locks := map[string]lock.Status{}
	for _, s := range sightings {
		for name := range strings.SplitSeq(s.names, "\n") {
			if !strings.HasPrefix(name, prefix) {
				continue
			}
			status := locks[name]
			status.Name = name
			mode, permits, since := s.ticket.mode(), s.ticket.permits(), s.ticket.since()
			if s.holds {
				status.Holders = append(status.Holders, lock.Holder{Owner: s.owner, Fence: lock.Fence(s.fence), Mode: mode, Permits: permits, Since: since})
			} else {
				status.Waiters = append(status.Waiters, lock.Waiter{Owner: s.owner, Mode: mode, Permits: permits, Since: since})
			}
			locks[name] = status
		}
	}
	return slices.SortedFunc(maps.Values(locks), func(a, b lock.Status) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// ForceRelease implements [lock.Driver]. It finds the holders first and then ends those
// tickets: told to end whoever holds the name, a slow node would end the next holder.
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	sightings, err := d.survey(ctx, name)
	if err != nil {
		return err
	}
	for _, s := range sightings {
		if s.holds && slices.Contains(strings.Split(s.names, "\n"), name) {
			if _, err := d.ask(ctx, finish(s.ticket, newsRevoked)); err != nil {
				return err
			}
		}
	}
	return nil
}

package redlock

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	// recheck is how late a watcher hears of a change that no node announced: its
	// subscription was down, or a driver of the first release made the change.
	recheck = time.Second

	// interest is how long a node remembers that it was asked to announce a change.
	interest = 5 * recheck
)

// Watch implements [lock.Watcher].
func (d *Driver) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	return d.inbox.watchers.Watch(ctx, name, after, wait)
}

// status reads one lock, and has the nodes announce the next change of its holders. It
// uses the listings' connections, but is too short to have to take turns with them.
func (d *Driver) status(name string) (lock.Status, error) {
	ask := func(c call) (tally, error) { return d.lister.nodes.ask(d.open, c) }
	locks, err := readLocks(ask, call{args: []any{"watch", name, ticketsDescribed, interest.Milliseconds()}}, []string{name})
	if len(locks) == 0 {
		return lock.Status{Name: name}, err
	}
	locks[0].Holders = latest(locks[0].Holders)
	return locks[0], nil
}

// latest drops the holders that cannot hold beside the one with the highest fence. With a
// node down one vote counts as holding, so a read during a hand-over can show both sides of it.
func latest(holders []lock.Holder) []lock.Holder {
	if len(holders) < 2 {
		return holders
	}
	last := slices.MaxFunc(holders, func(a, b lock.Holder) int { return cmp.Compare(a.Fence, b.Fence) })
	if last.Mode != lock.Shared && last.Permits == 0 {
		return []lock.Holder{last}
	}
	return slices.DeleteFunc(holders, func(h lock.Holder) bool { return h.Mode != last.Mode || h.Permits != last.Permits })
}

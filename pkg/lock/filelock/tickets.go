package filelock

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

const (
	ticketSuffix = ".ticket"

	// A forced release removes a file but cannot undo its flock, so it wakes
	// nobody. Sweeps are how other processes find out.
	sweepPeriod = 250 * time.Millisecond
)

type ticket struct {
	*line.Ticket
	own     *flock.Flock // nil for another Driver's ticket
	watched bool
}

// path pads the number, so that a directory lists in the order of the line.
func (d *Driver) path(fence lock.Fence) string {
	return filepath.Join(d.dir, fmt.Sprintf("%016d%s", fence, ticketSuffix))
}

// flockOf returns a ticket's flock. Unlike the default, it never creates the file.
func (d *Driver) flockOf(fence lock.Fence) *flock.Flock {
	return flock.New(d.path(fence), flock.SetFlag(os.O_RDONLY))
}

// join numbers t and puts it in the line. The file is written and locked before
// the counter is let go, so whoever has a later number finds it complete.
func (d *Driver) join(ctx context.Context, t *ticket) error {
	text := []byte(t.Encode())
	err := withCounter(ctx, d.dir, func(c *counter) error {
		if err := c.store(c.last + 1); err != nil {
			return err
		}
		t.Fence, t.own = c.last, d.flockOf(c.last)
		if err := os.WriteFile(t.own.Path(), text, 0o600); err != nil {
			return err
		}
		return t.own.Lock()
	})

	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		err = d.scan(t.Fence - 1)
	}
	if err != nil {
		t.destroy()
		return err
	}
	d.tickets[t.Fence] = t
	d.line.Join(t.Ticket)
	return nil
}

// destroy gives up the file of a ticket that is this Driver's own. Errors do not
// matter: a ticket has ended once it is either removed or unlocked.
func (t *ticket) destroy() {
	if t.own != nil {
		_ = os.Remove(t.own.Path())
		_ = t.own.Unlock()
	}
}

func (d *Driver) leave(fence lock.Fence) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.drop(fence)
}

func (d *Driver) leaveAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.drop(slices.Collect(maps.Keys(d.tickets))...)
}

// drop takes tickets out of the line. The caller holds mu.
func (d *Driver) drop(fences ...lock.Fence) {
	var leaving []*line.Ticket
	for _, fence := range fences {
		if t := d.tickets[fence]; t != nil {
			t.destroy()
			delete(d.tickets, fence)
			leaving = append(leaving, t.Ticket)
		}
	}
	d.line.Leave(leaving...)
}

// refresh brings the line up to date with the directory.
func (d *Driver) refresh(ctx context.Context) error {
	var last lock.Fence
	if err := withCounter(ctx, d.dir, func(c *counter) error { last = c.last; return nil }); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scan(last)
}

// scan drops the tickets that have ended, and adds new ones with numbers up to
// last. Later ones may be half written. The caller holds mu.
func (d *Driver) scan(last lock.Fence) error {
	files, err := os.ReadDir(d.dir)
	if err != nil {
		return err
	}
	ended := maps.Clone(d.tickets)
	for _, file := range files {
		number, isTicket := strings.CutSuffix(file.Name(), ticketSuffix)
		n, err := strconv.ParseInt(number, 10, 64)
		fence := lock.Fence(n)
		known := d.tickets[fence]
		if !isTicket || err != nil || known == nil && fence > last {
			continue
		}
		switch {
		case known == nil:
			err = d.read(fence)
		case known.own == nil:
			err = d.probe(fence)
		}
		if err == nil {
			delete(ended, fence)
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	d.drop(slices.Collect(maps.Keys(ended))...)
	return nil
}

// read adds another Driver's ticket to the line, or fails like probe.
func (d *Driver) read(fence lock.Fence) error {
	if err := d.probe(fence); err != nil {
		return err
	}
	text, err := os.ReadFile(d.path(fence))
	if err != nil {
		return err
	}
	t, err := line.Decode(fence, string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", d.path(fence), err)
	}
	d.tickets[fence] = &ticket{Ticket: t}
	d.line.Join(t)
	return nil
}

// probe returns [os.ErrNotExist] if another Driver's ticket has ended, and
// removes the file if its process died.
func (d *Driver) probe(fence lock.Fence) error {
	file := d.flockOf(fence)
	dead, err := file.TryRLock()
	if !dead {
		return err
	}
	if err := errors.Join(os.Remove(file.Path()), file.Unlock()); err != nil {
		return err
	}
	return os.ErrNotExist
}

// watchAhead has the kernel say when the tickets that t waits for end.
func (d *Driver) watchAhead(t *ticket) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, ahead := range d.line.Ahead(t.Ticket) {
		if other := d.tickets[ahead.Fence]; other.own == nil && !other.watched {
			other.watched = true
			go d.watch(other.Fence)
		}
	}
}

func (d *Driver) watch(fence lock.Fence) {
	file := d.flockOf(fence)
	if err := file.RLock(); err != nil && !errors.Is(err, os.ErrNotExist) {
		return // the sweeps will see the ticket end
	}
	d.leave(fence)
	// The file is still there if its process died. The next scan would remove it too.
	_ = os.Remove(file.Path())
	_ = file.Unlock()
}

func (d *Driver) sweep() {
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-d.open.Done():
			return
		case <-ticker.C:
		}
		d.mu.Lock()
		if len(d.tickets) > 0 {
			_ = d.scan(0) // if the fault lasts, the next call reports it
		}
		d.mu.Unlock()
	}
}

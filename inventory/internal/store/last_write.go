package store

import (
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// A lastWrite is one resource's row as this replica has just committed it. The next batch with
// the same fence has the same lease, so nobody should have written since, and it need not ask.
// If someone has, the revision check fails that batch's commit like any other.
type lastWrite struct {
	row   resourceRow
	clock clock
}

// A clock pairs a reading of the database's time with the moment when it arrived here. So it
// runs up to a round trip behind, and never ahead.
type clock struct{ there, here time.Time }

func (c clock) now() time.Time { return c.there.Add(time.Since(c.here)).Truncate(time.Millisecond) }

func (s *Store) remember(w Write) {
	if names := w.Changes.Resources(); len(names) == 1 && w.Fence != 0 {
		if row, err := w.rowOf(names[0]); err == nil {
			s.last.Store(&lastWrite{row, w.Loaded.clock})
		}
	}
}

// recall gives each write to one load at most, so a batch that is tried again asks the database.
func (s *Store) recall(b Batch, needed []stock.Resource) *lastWrite {
	last := s.last.Load()
	if last != nil && len(needed) == 1 && needed[0] == last.row.name && b.Fence == last.row.fence && s.last.CompareAndSwap(last, nil) {
		return last
	}
	return nil
}

// Package feed serves the inventory's events, in one order that is the same on every replica.
//
// The store has them, and says how they get their places. This package decides when that is
// done, and lets readers wait. No replica can tell another of a commit, so waiting readers ask
// the database, and all those of one replica share each question.
package feed

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/lockstock/lockstock/internal/share"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/pause"
)

const (
	// period is the least time between two numberings, each of which is a commit. It is
	// also about the longest that an event takes to reach a reader that waits.
	period = 100 * time.Millisecond

	numberingTimeout = 5 * time.Second

	// A page ends early at these. maxScan bounds the events that a filter passes over.
	maxBytes = 2 << 20
	maxScan  = 20_000

	filterStride = 1000
)

// Latest stands for the cursor after the last event so far.
const Latest = "latest"

// A Feed is safe for concurrent use.
type Feed struct {
	db     *store.Store
	source string
	ends   *share.Read[store.Cursor]
	known  atomic.Int64 // the position of the last event, when that was last read
}

// New returns the feed of a database.
func New(db *store.Store) *Feed {
	f := &Feed{db: db, source: "urn:lockstock:inventory:" + db.ID()}
	var due time.Time
	f.ends = share.NewRead(func() (store.Cursor, error) {
		ctx, cancel := context.WithTimeout(context.Background(), numberingTimeout)
		defer cancel()
		pause.For(ctx, time.Until(due))
		due = time.Now().Add(period)
		end, err := db.NumberEvents(ctx)
		if err == nil {
			f.known.Store(end.Position)
		}
		return end, err
	})
	return f
}

// End returns the place after every event that was committed before the call.
func (f *Feed) End(ctx context.Context) (store.Cursor, error) { return f.ends.Get(ctx) }

// A Query asks for a page.
type Query struct {
	After string // a cursor, [Latest], or empty for the oldest event that is kept
	Limit int
	Types Filter
}

// A Page is events in order.
type Page struct {
	Events []Event
	Next   store.Cursor // after these, and after those that the filter passed over

	bytes int
}

// Read returns the next events, or [store.ErrCursorExpired]. If there are none it waits
// for some, until waiting ends.
func (f *Feed) Read(ctx, waiting context.Context, q Query) (page Page, err error) {
	for range 3 {
		// Pruning can overtake a reader that starts at the oldest, and there is then another oldest.
		if page, err = f.read(ctx, waiting, q); q.After != "" || !errors.Is(err, store.ErrCursorExpired) {
			break
		}
		pause.For(ctx, period)
	}
	return page, err
}

func (f *Feed) read(ctx, waiting context.Context, q Query) (Page, error) {
	start, err := f.start(ctx, q.After)
	if err != nil {
		return Page{}, err
	}
	page := Page{Events: []Event{}, Next: start}
	for moving := true; ; {
		var end store.Cursor
		var unnumbered error // which need not keep a reader from the events that are numbered
		// A reader that may have a full page ahead of it does not wait for the next numbering.
		behind := moving && f.known.Load()-page.Next.Position >= int64(q.Limit)
		if !behind {
			end, unnumbered = f.End(ctx)
		}
		from := page.Next
		if end != from {
			if err := f.fill(ctx, &page, q); err != nil {
				return Page{}, err
			}
		}
		switch moving = page.Next != from; {
		case !moving && unnumbered != nil && !errors.Is(unnumbered, store.ErrBusy):
			return Page{}, unnumbered
		case behind && len(page.Events) == 0 && page.Next.Position-from.Position < maxScan: // its filter passed over them all
		case len(page.Events) > 0, waiting.Err() != nil:
			return page, nil //nolint:nilerr // A wait that has ended is no error.
		}
	}
}

func (f *Feed) start(ctx context.Context, after string) (store.Cursor, error) {
	switch after {
	case "":
		return f.db.OldestCursor(ctx)
	case Latest:
		return f.End(ctx)
	default:
		return store.ParseCursor(after)
	}
}

// fill adds to a page the numbered events that follow it, as far as its bounds allow.
func (f *Feed) fill(ctx context.Context, page *Page, q Query) error {
	for stop := page.Next.Position + maxScan; page.Next.Position < stop; {
		wanted := q.Limit - len(page.Events)
		if len(q.Types) > 0 {
			wanted = filterStride
		}
		stored, err := f.db.Events(ctx, page.Next, wanted)
		if err != nil && len(page.Events) == 0 {
			return err
		}
		for _, e := range stored {
			if page.Next = e.Cursor; q.Types.passes(e.Type) {
				page.Events, page.bytes = append(page.Events, f.cloudEvent(e)), page.bytes+len(e.Data)
			}
			if len(page.Events) == q.Limit || page.bytes >= maxBytes {
				return nil
			}
		}
		if len(stored) == 0 || page.Next.Position >= f.known.Load() {
			break
		}
	}
	return nil
}

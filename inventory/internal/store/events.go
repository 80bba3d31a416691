package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// A batch writes its events in its own transaction, so an event exists if and only if its
// change does. The rows wait at position 0 until [Store.NumberEvents] gives them their places.
//
// A row's position is that of the last of its events. The first row has no events: it is what
// is left of the last one that was pruned, so that the cursor after that one stays good.

// ErrCursorExpired means that the events after a cursor are gone, or never were in this database.
var ErrCursorExpired = errors.New("the events after this cursor are no longer kept, or it did not come from this database")

// A Cursor is the place just after one event.
type Cursor struct {
	Position int64

	// Mark is random. After a restore from a backup, positions are used again, but with other marks.
	Mark int64
}

const cursorFormat = "%d-%016x"

func (c Cursor) String() string { return fmt.Sprintf(cursorFormat, c.Position, c.Mark) }

// ParseCursor is the reverse of [Cursor.String]. Any other text is [ErrCursorExpired].
func ParseCursor(text string) (c Cursor, _ error) {
	if _, err := fmt.Sscanf(text, cursorFormat, &c.Position, &c.Mark); err != nil || c.String() != text || c.Position < 1 || c.Position > 1<<53 {
		return Cursor{}, ErrCursorExpired
	}
	return c, nil
}

// An Event is a stored event with its place in the feed.
type Event struct {
	format.Event
	Cursor Cursor
	At     time.Time
}

// eventStatement must come after the statement that locks the resources' rows. Its ids then
// rise with each resource's versions.
func eventStatement(w Write) *statement {
	st := insertInto("feed_events", "at_ms, n, body")
	for rest := w.Changes.Events; writesEvents && len(rest) > 0; {
		block, n, err := format.PackEvents(rest)
		if err != nil {
			return &statement{err: err}
		}
		st.add([]any{w.Loaded.Now.UnixMilli(), int64(n), block})
		rest = rest[n:]
	}
	return st
}

type eventRow struct {
	last Cursor
	n    int64
	at   time.Time
	body []byte
}

// eventRows leaves out the body of a row that ends at its first argument, which has been read.
var eventRows = view[eventRow]{
	query: "SELECT position, mark, n, at_ms, CASE WHEN position > ? THEN body END FROM feed_events",
	scan: func(rows scanner) (r eventRow, err error) {
		err = rows.Scan(&r.last.Position, &r.last.Mark, &r.n, (*millis)(&r.at), &r.body)
		return r, err
	},
}

// Events returns up to n of the numbered events that follow a cursor, or [ErrCursorExpired].
// It may return fewer though there are more, but never none.
func (s *Store) Events(ctx context.Context, after Cursor, n int) ([]Event, error) {
	events, err := s.events(ctx, s.reader, after, n)
	if !errors.Is(err, ErrCursorExpired) {
		return events, err
	}
	conn, err := s.primary(ctx, s.readers) // any other server may only be behind
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return s.events(ctx, conn, after, n)
}

func (s *Store) events(ctx context.Context, q querier, after Cursor, n int) (events []Event, _ error) {
	end := after.Position + int64(n)
	rows, err := eventRows.all(ctx, q, s.byPosition()+" WHERE position BETWEEN ? AND ? AND position - n < ? ORDER BY position LIMIT ?",
		after.Position, after.Position, end+format.MaxRowEvents, end, pageStride)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !rows[0].gave(after) {
		return nil, ErrCursorExpired
	}
	for i, row := range rows {
		first := row.last.Position - row.n + 1
		if i > 0 && first != rows[i-1].last.Position+1 {
			return nil, ErrCursorExpired // they are being pruned
		}
		if row.last.Position == after.Position {
			continue
		}
		stored, err := row.events()
		if err != nil {
			if len(events) > 0 {
				err = nil // it is the next page that fails
			}
			return events, err
		}
		for j, e := range stored {
			if position := first + int64(j); position > after.Position && position <= end {
				events = append(events, Event{e, Cursor{position, row.last.Mark}, row.at})
			}
		}
	}
	return events, nil
}

func (r eventRow) events() ([]format.Event, error) {
	events, err := format.UnpackEvents(r.body)
	if err == nil && int64(len(events)) != r.n {
		err = fmt.Errorf("it has %d events, not %d", len(events), r.n)
	}
	if err != nil {
		return nil, unreadable(fmt.Errorf("the row of events that ends at the cursor %v: %w", r.last, err))
	}
	return events, nil
}

// gave reports whether a cursor came from this row.
func (r eventRow) gave(c Cursor) bool {
	return c == r.last || c.Mark == r.last.Mark && c.Position > r.last.Position-r.n
}

func (d *dialect) byPosition() string { return fmt.Sprintf(d.useIndex, "events_by_position") }

// OldestCursor returns the place before the oldest event that is kept. It passes over the rows
// that [Store.PruneEvents] has yet to finish deleting.
func (s *Store) OldestCursor(ctx context.Context) (c Cursor, err error) {
	first := "SELECT position, mark, n FROM feed_events " + s.byPosition() + " WHERE position > 0 ORDER BY position LIMIT ?"
	err = s.reader.QueryRowContext(ctx, "SELECT position, mark FROM ("+first+") oldest WHERE n = 0 ORDER BY position DESC LIMIT 1", rowsAtOnce).
		Scan(&c.Position, &c.Mark)
	return c, err
}

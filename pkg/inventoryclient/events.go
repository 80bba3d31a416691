package inventoryclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Latest is the cursor that stands for the place after the last event so far.
const Latest = "latest"

const (
	maxEvents = 1000 // in a page

	// followWait is well within the minute after which most proxies drop a silent request.
	followWait = 20 * time.Second
)

// An Event tells of one change. The events in a webhook's body decode into it too.
type Event struct {
	ID      string    `json:"id"`
	Source  string    `json:"source"`
	Type    string    `json:"type"`    // such as "order.confirmed"; pass over those that you do not know
	Subject string    `json:"subject"` // the id of the thing that the type names
	Time    time.Time `json:"time"`
	Cursor  string    `json:"cursor"` // the place just after this event

	// Data is empty if a later release's type has data of another shape.
	Data EventData `json:"data"`

	// Raw is the whole CloudEvent, as the service sent it.
	Raw json.RawMessage `json:"-"`
}

// EventData has the fields of every type of event. Each type fills in some of them.
type EventData struct {
	Actor  string  `json:"actor"`  // the API key's name; empty if the service acted, or has no keys
	Status Status  `json:"status"` // of an order, a claim or a booking
	Counts []Tally `json:"counts"` // of each product or coupon, as the change left it
	Reason string  `json:"reason"` // of an adjustment

	Reference string `json:"reference"` // of an order
	Items     []Item `json:"items"`

	CouponID string `json:"coupon_id"` // of a claim

	CalendarID string     `json:"calendar_id"` // of a booking
	Date       string     `json:"date"`
	SlotID     string     `json:"slot_id"`
	Outcome    Attendance `json:"outcome"`
}

// A Tally is the counts of a product or a coupon at one of its versions.
type Tally struct {
	ID string `json:"id"`
	Counts
	Version int64 `json:"version"`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Event) UnmarshalJSON(text []byte) error {
	type fields Event // without this method
	var envelope struct {
		fields
		Data json.RawMessage `json:"data"`
	}
	if err := json.Unmarshal(text, &envelope); err != nil {
		return err
	}
	*e = Event(envelope.fields)
	e.Raw = bytes.Clone(text)
	if json.Unmarshal(envelope.Data, &e.Data) != nil {
		e.Data = EventData{} // or an event that nobody asked for would stop its reader for good
	}
	return nil
}

// An EventQuery says where to read the feed. All of it is optional.
type EventQuery struct {
	After string        // a cursor or [Latest]; the default is before the oldest event that is kept
	Types []string      // only these, such as "order.held", or families, such as "order.*"
	Limit int           // of a page, up to 1,000
	Wait  time.Duration // the longest to wait if there is no event, on top of [Config]'s timeouts
}

// An EventPage is events in the feed's order.
type EventPage struct {
	Events []Event `json:"events"`

	// NextCursor is the place after these events, and after those that Types passed over.
	// Every page has one.
	NextCursor string `json:"next_cursor"`
}

// Events returns the next page of the feed, which may be empty, or [ErrCursorExpired].
func (c *Client) Events(ctx context.Context, q EventQuery) (*EventPage, error) {
	return c.events(ctx, q, nil)
}

func (c *Client) events(ctx context.Context, q EventQuery, turn *uint64) (*EventPage, error) {
	query := url.Values{"type": q.Types, "limit": {strconv.Itoa(cmp.Or(q.Limit, maxEvents))}}
	if q.After != "" {
		query.Set("after", q.After)
	}
	req := request{method: http.MethodGet, path: path("events") + "?" + query.Encode(), wait: max(q.Wait, 0), turn: turn}
	page, err := call[EventPage](ctx, c, req)
	switch {
	case errors.Is(err, ErrCursorExpired):
		return nil, fmt.Errorf("cannot go on from the cursor %q: %w", q.After, err)
	case err == nil && page.NextCursor == "": // going on from it would start the feed again
		return nil, errors.New("inventory: a page of events has no next_cursor")
	}
	return page, err
}

// Follow yields each event after q.After once, in order, and waits for more until ctx ends. It
// stays with one replica while that answers, and then goes on from the same place at the next.
// To go on after a restart of your own, store the Cursor of the last event that you handled.
//
// If no replica answers within [Config.Timeout], it yields an [*UnsettledError], and tries again
// unless the loop ends. Any other error, such as [ErrCursorExpired], is the last thing that it
// yields, and so is the one that matches ctx's error.
func (c *Client) Follow(ctx context.Context, q EventQuery) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		next, turn := q, c.turn.Add(1)
		if next.Wait = cmp.Or(q.Wait, followWait); q.After == Latest {
			next.Wait = 0 // or a retry would start at a later place, and skip what came between
		}
		for {
			page, err := c.events(ctx, next, &turn)
			if err != nil {
				_, mayPass := errors.AsType[*UnsettledError](err)
				if last := !mayPass || ctx.Err() != nil && errors.Is(err, ctx.Err()); !yield(Event{}, err) || last {
					return
				}
				continue
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
			next.After, next.Wait = page.NextCursor, cmp.Or(q.Wait, followWait)
		}
	}
}

package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var eventForms = []form{
	value(func(v *stock.EventData) *eventData { return (*eventData)(v) }),
	value(func(v *stock.Tally) *tally { return (*tally)(v) }),
}

type eventData struct {
	Reference  string        `json:"reference,omitzero"`
	CouponID   string        `json:"coupon_id,omitzero"`
	CalendarID string        `json:"calendar_id,omitzero"`
	Date       stock.Date    `json:"date,omitzero"`
	SlotID     string        `json:"slot_id,omitzero"`
	Status     string        `json:"status,omitzero"`
	Actor      string        `json:"actor,omitzero"`
	Reason     string        `json:"reason,omitzero"`
	Items      []stock.Item  `json:"items,omitzero"`
	Counts     []stock.Tally `json:"counts,omitzero"`
}

type tally struct {
	ID        string `json:"id"`
	Stock     int64  `json:"stock"`
	Held      int64  `json:"held"`
	Sold      int64  `json:"sold"`
	Shortfall int64  `json:"shortfall"`
	Version   int64  `json:"version"`
}

// An Event is a stored event. Readers get its data as it was written, so serving it costs
// no decoding, and a replica passes on what only a later release knows.
type Event struct {
	Type    stock.EventType
	Subject string
	Data    []byte // JSON
}

// MarshalEvent returns an event as a line of text: its type, its subject and its data, with
// tabs between. Ids are printable, so they need no escaping.
func MarshalEvent(e stock.Event) ([]byte, error) {
	data, err := Marshal(&e.Data)
	return fmt.Appendf(make([]byte, 0, len(e.Type)+len(e.Subject)+len(data)+3), "%s\t%s\t%s\n", e.Type, e.Subject, data), err
}

// UnmarshalEvents reads lines that [MarshalEvent] wrote. The events keep parts of text.
func UnmarshalEvents(text []byte) (events []Event, _ error) {
	for line := range bytes.Lines(text) {
		kind, rest, _ := bytes.Cut(line, []byte("\t"))
		subject, data, _ := bytes.Cut(rest, []byte("\t"))
		if !bytes.HasSuffix(data, []byte("}\n")) {
			return nil, errors.New("a line is not a type, a subject and data")
		}
		events = append(events, Event{Type: stock.EventType(kind), Subject: string(subject), Data: data[:len(data)-1]})
	}
	return events, nil
}

package stock

// An EventType is a sort of thing and what happened to it, such as order.confirmed.
type EventType string

// An Event tells of one change to a resource or a record. It is committed with that change.
type Event struct {
	Type    EventType
	Subject string // the id of the thing that the type names
	Data    EventData

	counted Kind // of the goods in Data.Counts
}

// EventData has the fields of every type of event. None of them says who a user is, so
// events can go anywhere, and an erasure leaves them as they are.
type EventData struct {
	Reference  string     `json:"reference,omitzero" doc:"Of an order."`
	CouponID   string     `json:"coupon_id,omitzero" doc:"Of a claim."`
	CalendarID string     `json:"calendar_id,omitzero" doc:"Of a booking."`
	Date       Date       `json:"date,omitzero" doc:"Of a booking."`
	SlotID     string     `json:"slot_id,omitzero" doc:"Of a booking."`
	Status     string     `json:"status,omitzero" doc:"Of an order, a claim or a booking."`
	Outcome    Attendance `json:"outcome,omitzero" doc:"Of a booking that is completed."`
	Actor      string     `json:"actor,omitzero" doc:"The name of the API key that acted. It is left out if the service did, or has no keys."`
	Reason     string     `json:"reason,omitzero" doc:"Of an adjustment. An edit that did so has paused or published."`
	Items      []Item     `json:"items,omitzero" doc:"Of an order."`
	Counts     []Tally    `json:"counts,omitzero" doc:"Of each product or coupon, as the command left it."`
}

// A Tally is the counts of a product or a coupon at one of its versions.
type Tally struct {
	ID        string `json:"id"`
	Stock     int64  `json:"stock"`
	Held      int64  `json:"held"`
	Sold      int64  `json:"sold"`
	Shortfall int64  `json:"shortfall"`
	Version   int64  `json:"version"`
}

// announce adds an event. Its tallies need only their ids, for [draft.tally] fills them in.
func (d *draft) announce(e Event) {
	e.Data.Actor = d.actor
	d.Events = append(d.Events, e)
}

// announceEntry adds the event of a change to a resource itself.
func (d *draft) announceEntry(e Entry) {
	kind, id := e.Resource.Split()
	event := Event{Type: EventType(string(kind) + "." + string(e.Kind)), Subject: id, Data: EventData{Reason: e.Reason}, counted: kind}
	if kind != KindCalendar {
		event.Data.Counts = []Tally{{ID: id}}
	}
	d.announce(event)
}

// tally gives the events of a command that has ended the counts that it left.
func (d *draft) tally(events []Event) {
	for _, e := range events {
		for i, t := range e.Data.Counts {
			g := d.Goods[e.counted.Resource(t.ID)]
			e.Data.Counts[i] = Tally{ID: t.ID, Stock: g.Stock, Held: g.Held, Sold: g.Sold, Shortfall: g.Shortfall, Version: g.Version}
		}
	}
}

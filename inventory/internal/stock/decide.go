// Package stock holds the rules of the inventory. It knows no SQL, HTTP, lock or
// clock: [Decide] is a function of a state, which includes the time, and a batch
// of commands.
package stock

import (
	"maps"
	"slices"
	"time"
)

// A Command asks for one change. It is applied whole or refused.
//
// Its JSON is what makes two requests the same, and is compared across releases:
// leave out what the server made up, and make every new field omitzero.
type Command interface {
	needs() Needs

	// apply changes nothing if it refuses.
	apply(*draft) Outcome
}

// Needs is what a command reads or writes.
type Needs struct {
	// Resources must come to include those that the records below hang on. Which
	// those are never changes, so it can be looked up without a lock.
	Resources []Resource

	Orders, Claims, Bookings []string // ids; an order brings its claim
	Uses                     []Use
}

// Add adds the resources and the records of other needs.
func (n *Needs) Add(other Needs) {
	n.Resources = append(n.Resources, other.Resources...)
	n.Orders = append(n.Orders, other.Orders...)
	n.Claims = append(n.Claims, other.Claims...)
	n.Bookings = append(n.Bookings, other.Bookings...)
}

// Records returns the ids of the orders, claims and bookings.
func (n Needs) Records() []string { return slices.Concat(n.Orders, n.Claims, n.Bookings) }

// Records are things of each kind. One that is absent does not exist, or was not
// asked for.
type Records struct {
	Goods     map[Resource]Goods
	Calendars map[Resource]Calendar
	Orders    map[string]Order
	Claims    map[string]Claim
	Bookings  map[string]Booking
}

// NewRecords returns no records, ready to be added to.
func NewRecords() Records {
	return Records{
		Goods: map[Resource]Goods{}, Calendars: map[Resource]Calendar{},
		Orders: map[string]Order{}, Claims: map[string]Claim{}, Bookings: map[string]Booking{},
	}
}

// Has reports whether a resource is among the goods or the calendars.
func (r *Records) Has(name Resource) bool {
	_, isGoods := r.Goods[name]
	_, isCalendar := r.Calendars[name]
	return isGoods || isCalendar
}

// State is the part of the inventory that a batch of commands needs.
type State struct {
	Now time.Time
	Records
	Usage   Usage
	Answers map[Digest]Answer // by key; absent: the key is new
}

// Uses returns the counts that a batch needs, given its goods. Most products have
// no per-user limit, and a sale of those should not pay for counting.
func (s *State) Uses(requests []Request) []Use {
	edited := map[Resource]bool{}
	for _, req := range requests {
		if edit, ok := req.Command.(EditGoods); ok {
			edited[edit.Resource] = true
		}
	}
	var uses []Use
	for _, req := range requests {
		for _, u := range req.Uses {
			if u.Measure != UnitsOfUser || s.Goods[u.Resource].PerUserLimit > 0 || edited[u.Resource] {
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// Changes are what must be committed before any reply to a batch is sent. They
// have all the goods and calendars that were read, but only the orders, claims and
// bookings that are new or changed.
type Changes struct {
	Records
	Entries []Entry
	Answers []Answer
}

// Empty reports whether every reply only repeats what is already committed.
func (c *Changes) Empty() bool { return len(c.Answers) == 0 && len(c.Entries) == 0 }

// Decide applies requests in order, each succeeding or being refused on its own,
// and returns a reply for each. It leaves state as it was.
func Decide(state State, requests []Request) ([]Reply, Changes) {
	n := len(requests) // most are orders, and this runs under the lock
	d := &draft{now: state.Now, loaded: state.Records, usage: make(Usage, n), Changes: Changes{Records: NewRecords()}}
	d.Orders, d.Entries, d.Answers = make(map[string]Order, n), slices.Grow(d.Entries, n), slices.Grow(d.Answers, n)
	maps.Copy(d.Goods, state.Goods)
	maps.Copy(d.Calendars, state.Calendars)
	maps.Copy(d.usage, state.Usage)
	answered := make(map[Digest]int, n) // places in d.Answers

	replies := make([]Reply, n)
	for i, req := range requests {
		if first, ok := state.Answers[req.Key]; ok {
			replies[i] = first.Replay(req)
			continue
		}
		if at, ok := answered[req.Key]; ok {
			replies[i] = d.Answers[at].Replay(req)
			continue
		}
		replies[i].Outcome = req.Command.apply(d)
		if req.Key != (Digest{}) {
			answered[req.Key] = len(d.Answers)
			d.Answers = append(d.Answers, Answer{Key: req.Key, Fingerprint: req.Fingerprint, Outcome: replies[i].Outcome})
		}
	}
	return replies, d.Changes
}

// A draft is the state as the commands so far have left it. Records in it are
// replaced and never edited, since earlier replies share their slices.
type draft struct {
	now    time.Time
	loaded Records
	usage  Usage
	Changes
}

func (d *draft) order(id string) (Order, bool)     { return latest(d.loaded.Orders, d.Orders, id) }
func (d *draft) claim(id string) (Claim, bool)     { return latest(d.loaded.Claims, d.Claims, id) }
func (d *draft) booking(id string) (Booking, bool) { return latest(d.loaded.Bookings, d.Bookings, id) }

func latest[T any](loaded, changed map[string]T, id string) (T, bool) {
	if record, ok := changed[id]; ok {
		return record, true
	}
	record, ok := loaded[id]
	return record, ok
}

// put is the only way to write a record, so usage cannot part ways with them.
func put[T interface{ AddTo(Usage, int64) }](usage Usage, loaded, changed map[string]T, id string, record T) *T {
	if old, ok := latest(loaded, changed, id); ok {
		old.AddTo(usage, -1)
	}
	record.AddTo(usage, +1)
	changed[id] = record
	return &record
}

func (d *draft) putOrder(o Order) *Order { return put(d.usage, d.loaded.Orders, d.Orders, o.ID, o) }
func (d *draft) putClaim(c Claim) *Claim { return put(d.usage, d.loaded.Claims, d.Claims, c.ID, c) }
func (d *draft) putBooking(b Booking) *Booking {
	return put(d.usage, d.loaded.Bookings, d.Bookings, b.ID, b)
}

// post is the only way to change counts or a version, so neither can part ways
// with the ledger.
func (d *draft) post(e Entry, counts *Counts, version *int64) {
	*counts = counts.plus(e.Change)
	*version++
	e.Version, e.Stock, e.At = *version, counts.Stock, d.now
	d.Entries = append(d.Entries, e)
}

// ids returns those that are set.
func ids(all ...string) []string {
	return slices.DeleteFunc(all, func(id string) bool { return id == "" })
}

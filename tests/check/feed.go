package check

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"
)

// A Feed is what a reader learned of a round's resources, by asking one replica after another.
type Feed struct {
	Followed []Event // while the round ran
	Reread   []Event // from the same start, once it was over

	Expired bool `json:",omitzero"` // a replica refused a cursor that the feed had given

	// ByID marks the control, which followed the list of orders. It can only learn that they exist.
	ByID bool `json:",omitzero"`
}

// An Event tells of a change to a resource, or to a record.
type Event struct {
	ID, Type, Subject string

	Status Status `json:",omitzero"` // of a record
	Units  Units  `json:",omitzero"` // that the record has taken
	Back   Units  `json:",omitzero"` // of those, the ones that were returned or written off
	Visit

	Tallies map[string]Tally `json:",omitzero"` // by the name of a product or a coupon
}

// eventTypes has the calls whose every success is an event of one type.
var eventTypes = map[Kind]string{
	Retake: "order.confirmed", Redeem: "claim.redeemed", Revoke: "claim.revoked", Forfeit: "claim.revoked",
	Review: "booking.reviewed", Reschedule: "booking.rescheduled", Complete: "booking.completed",
}

// tellsOf reports whether an event of a call's record says what the call was told.
func (e Event) tellsOf(c Call) bool {
	return e.Status == c.Status && e.Visit == c.Visit && e.Type == cmp.Or(eventTypes[c.Kind], e.Type)
}

// A Tally is the counts of a resource at one of its versions.
type Tally struct{ Stock, Held, Sold, Shortfall, Version int64 }

// checkFeed rebuilds the shop from the events alone, and compares that with the database.
func (h *History) checkFeed(r *Report, settled []Call, silentUntil time.Time) {
	if h.Feed.Expired {
		r.add(FeedDiffers, "a cursor expired, though its events were new")
		return
	}
	stories := map[string][]Event{}
	for _, e := range h.Feed.Followed {
		if e.Units != nil {
			stories[e.Subject] = append(stories[e.Subject], e)
		}
	}

	// Of these records, every change must have an event.
	announced := map[string]bool{}
	for _, c := range settled {
		ordered := c.Kind == Order || c.Kind == Hold
		if c.Outcome == Succeeded && c.Kind.takes() && !c.Start.Before(silentUntil) && (ordered || !h.Feed.ByID) {
			announced[c.Record] = true
		}
	}
	for _, record := range h.Records {
		if announced[record.ID] && stories[record.ID] == nil {
			r.add(Skipped, "the reader never heard of %+v", record)
		}
	}
	if h.Feed.ByID {
		return
	}
	h.Feed.checkOrder(r)
	h.checkStories(r, settled, stories, announced)
	for _, res := range h.Resources {
		if res.IsCalendar() && silentUntil.IsZero() {
			res.checkBookings(r, stories)
		} else if !res.IsCalendar() {
			res.checkTallies(r, h.Feed.Followed, announced, silentUntil.IsZero())
		}
	}
}

// checkOrder wants each event once, and in the same place on every reading.
func (f Feed) checkOrder(r *Report) {
	seen, latest := map[string]bool{}, map[string]Event{}
	for _, e := range f.Followed {
		before := latest[e.Subject]
		if before.ID = e.ID; seen[e.ID] || reflect.DeepEqual(before, e) {
			r.add(Repeated, "the reader had already been told %+v", e)
		}
		seen[e.ID], latest[e.Subject] = true, e
	}
	for i := range min(len(f.Followed), len(f.Reread)) {
		if !reflect.DeepEqual(f.Followed[i], f.Reread[i]) {
			r.add(FeedDiffers, "event %d was first %+v, and then %+v", i, f.Followed[i], f.Reread[i])
			return
		}
	}
	if len(f.Followed) != len(f.Reread) {
		r.add(FeedDiffers, "it had first %d events, and then %d", len(f.Followed), len(f.Reread))
	}
}

// checkStories compares the events of each record with the answers about it, and with how it ended.
func (h *History) checkStories(r *Report, settled []Call, stories map[string][]Event, announced map[string]bool) {
	for _, c := range settled {
		story := stories[c.Record]
		if announced[c.Record] && story != nil && !slices.ContainsFunc(story, func(e Event) bool { return e.tellsOf(c) }) {
			r.add(Skipped, "%s was told %+v, and the reader never was", c.Key, c.Answer)
		}
	}
	unstored := maps.Clone(stories)
	for _, record := range h.Records {
		delete(unstored, record.ID)
		story := stories[record.ID]
		if !announced[record.ID] || story == nil {
			continue
		}
		last, kept := story[len(story)-1], Units{}
		for name, n := range last.Units {
			kept[name] = n - last.Back[name]
		}
		if last.Status != record.Status || last.Visit != record.Visit || !maps.Equal(last.Units, record.Units) || !maps.Equal(kept, record.kept()) {
			r.add(NotRebuilt, "the last event of %+v is %+v", record, last)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(unstored)) {
		r.add(NotRebuilt, "%+v tells of a record that does not exist", unstored[id][0])
	}
}

// checkTallies follows a product or a coupon through its versions. Unless its events are whole
// from the start, versions may be missing before the first event of a record that is announced.
func (res Resource) checkTallies(r *Report, events []Event, announced map[string]bool, whole bool) {
	var last Tally
	var missing int64 // versions up to the last that have no event
	checkMissing := func() {
		if missing > 0 {
			r.add(Skipped, "%s lacks the events of %d versions just before %d", res.Name, missing, last.Version)
		}
	}
	for _, e := range events {
		next, ok := e.Tallies[res.Name]
		if !ok {
			continue
		}
		switch {
		case next.Version < last.Version:
			r.add(OutOfOrder, "%s has version %d after %d", res.Name, next.Version, last.Version)
			continue
		case next.Version == last.Version && next != last:
			r.add(NotRebuilt, "%s is both %+v and %+v", res.Name, last, next)
		case next.Version == last.Version && e.Status == Expired:
			missing-- // holds expire together, and each event has the counts that all of them left
		case next.Version > last.Version && whole:
			checkMissing()
			missing = next.Version - last.Version - 1
		}
		last, whole = next, whole || announced[e.Subject]
	}
	checkMissing()
	stored := Tally{Stock: res.Stock, Held: res.Held, Sold: res.Sold, Version: res.Version}
	if last != stored && (whole || last.Version >= stored.Version) {
		r.add(NotRebuilt, "%s is %+v, but its events make it %+v", res.Name, stored, last)
	}
}

// checkBookings counts a calendar's places, since its events have no tallies.
func (res Resource) checkBookings(r *Report, stories map[string][]Event) {
	taken := map[Status]int64{}
	for _, story := range stories {
		last := story[len(story)-1]
		taken[last.Status] += last.Units[res.Name]
	}
	if taken[Held] != res.Held || taken[Sold] != res.Sold {
		r.add(NotRebuilt, "%s has held %d and sold %d, but its events make that %d and %d", res.Name, res.Held, res.Sold, taken[Held], taken[Sold])
	}
}

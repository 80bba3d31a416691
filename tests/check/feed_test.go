package check

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// announce gives [goodShop] the events of its calls.
func (r *round) announce() {
	now := map[string]Tally{}
	add := func(e Event, changes map[string]Tally) {
		e.ID, e.Tallies = fmt.Sprint(len(r.Feed.Followed)), map[string]Tally{}
		for name, by := range changes {
			t := now[name]
			if by != (Tally{}) {
				t = Tally{Stock: t.Stock + by.Stock, Held: t.Held + by.Held, Sold: t.Sold + by.Sold, Version: t.Version + 1}
			}
			now[name], e.Tallies[name] = t, t
		}
		r.Feed.Followed = append(r.Feed.Followed, e)
	}
	change := func(id string, status Status, back int64, by Tally) {
		e, changes := Event{Subject: id, Status: status, Units: r.record(id).Units, Back: Units{rationed: back}, Visit: r.record(id).Visit}, map[string]Tally{}
		for name := range e.Units {
			if name != calendar {
				changes[name] = by
			}
		}
		add(e, changes)
	}
	sell := func(id string, n int64) { change(id, Sold, 0, Tally{Stock: -n, Sold: n}) }

	for _, name := range []string{hot, rare, rationed, coupon} {
		add(Event{Subject: name}, map[string]Tally{name: {Stock: r.resource(name).Opening}})
	}
	change("lapsed", Held, 0, Tally{Stock: -1, Held: 1})
	change("lapsed", Expired, 0, Tally{Stock: 1, Held: -1})
	sell("after-expiry", 1)
	add(Event{Subject: rare}, map[string]Tally{rare: {Stock: 2}})
	change("retried", Held, 0, Tally{Stock: -1, Held: 1})
	change("retried", Sold, 0, Tally{Held: -1, Sold: 1})
	sell("ann", 1)
	sell("bob", 1)
	change("visit", Held, 0, Tally{})
	for i := range leastSuccesses {
		sell(fmt.Sprint("order", i), 1)
	}
	sell("dee", 3)
	change("dee", Sold, 1, Tally{Stock: 1, Sold: -1})
	change("dee", Sold, 2, Tally{})
	sell("dee-again", 2)
	change("dee", Cancelled, 2, Tally{Stock: 1, Sold: -1})
}

// place returns that of a subject's nth event, counted from 0.
func (r *round) place(subject string, nth int) int {
	var places []int
	for i, e := range r.Feed.Followed {
		if e.Subject == subject {
			places = append(places, i)
		}
	}
	return places[nth]
}

func (r *round) event(subject string, nth int) *Event { return &r.Feed.Followed[r.place(subject, nth)] }

func (r *round) drop(subject string, nth int) {
	i := r.place(subject, nth)
	r.Feed.Followed = slices.Delete(r.Feed.Followed, i, i+1)
}

func (r *round) swap(a, b string) {
	first, second := r.event(a, 0), r.event(b, 0)
	*first, *second = *second, *first
}

func (r *round) retally(subject, resource string, edit func(*Tally)) {
	tallies := r.event(subject, 0).Tallies
	t := tallies[resource]
	edit(&t)
	tallies[resource] = t
}

// stored makes a flaw one of the feed itself, which a second reading finds too.
func stored(spoil func(*round)) func(*round) {
	return func(r *round) {
		spoil(r)
		r.Feed.Reread = r.Feed.Followed
	}
}

func goodFeed() *round {
	r := goodShop()
	r.SilentUntil = time.Time{}
	r.announce()
	r.Feed.Reread = slices.Clone(r.Feed.Followed)
	return r
}

func TestEachFlawOfAFeedIsRejectedByName(t *testing.T) {
	testFlaws(t, goodFeed, []flaw{
		{"none", func(*round) {}, nil},
		{"none, though an expiry shares the counts that its command left", stored(func(r *round) {
			r.event("lapsed", 0).Tallies = r.event("lapsed", 1).Tallies
		}), nil},
		{"the reader passes over a slow commit", func(r *round) { r.drop("order7", 0) }, []Rule{Skipped, FeedDiffers, Skipped}},
		{"the reader stops short", func(r *round) { r.drop("dee", 3) }, []Rule{FeedDiffers, Skipped, NotRebuilt}},
		{"the second reading is short", func(r *round) { r.Feed.Reread = r.Feed.Reread[:9] }, []Rule{FeedDiffers}},
		{"replicas disagree on the order", func(r *round) { r.swap("bob", "visit") }, []Rule{FeedDiffers}},
		{"a cursor expires", func(r *round) { r.Feed.Expired = true }, []Rule{FeedDiffers}},
		{"there are no events", stored(func(r *round) { r.Feed.Followed = nil }), []Rule{Skipped, NotRebuilt}},
		{"an order has no event", stored(func(r *round) { r.drop("order7", 0) }), []Rule{Skipped}},
		{"a restock has no event", stored(func(r *round) { r.drop(rare, 1) }), []Rule{Skipped}},
		{"a creation has no event", stored(func(r *round) { r.drop(hot, 0) }), []Rule{Skipped}},
		{"an expiry has no event", stored(func(r *round) { r.drop("lapsed", 1) }), []Rule{Skipped, NotRebuilt, Skipped}},
		{"a booking has no event", stored(func(r *round) { r.drop("visit", 0) }), []Rule{Skipped, NotRebuilt}},
		{"two events have one id", stored(func(r *round) { r.event("bob", 0).ID = r.event("ann", 0).ID }), []Rule{Repeated}},
		{"a replay has an event", stored(func(r *round) {
			again := *r.event("bob", 0)
			again.ID = "again"
			r.Feed.Followed = append(r.Feed.Followed, again)
		}), []Rule{Repeated}},
		{"versions are out of order", stored(func(r *round) { r.swap("order7", "order8") }), []Rule{OutOfOrder, Skipped}},
		{"a commit that was undone has an event", stored(func(r *round) {
			r.Feed.Followed = append(r.Feed.Followed, Event{ID: "extra", Subject: "undone", Status: Sold, Units: Units{hot: 1}})
		}), []Rule{NotRebuilt}},
		{"an event has the wrong status", stored(func(r *round) { r.event("visit", 0).Status = Sold }), []Rule{Skipped, NotRebuilt}},
		{"an event lacks a line", stored(func(r *round) { r.event("after-expiry", 0).Units = Units{hot: 1} }), []Rule{NotRebuilt}},
		{"an event forgets a return", stored(func(r *round) { r.event("dee", 3).Back = nil }), []Rule{NotRebuilt}},
		{"the last count is wrong", stored(func(r *round) { r.retally("bob", coupon, func(t *Tally) { t.Stock++ }) }), []Rule{NotRebuilt}},
		{"a shortfall is made up", stored(func(r *round) { r.retally("bob", coupon, func(t *Tally) { t.Shortfall++ }) }), []Rule{NotRebuilt}},
		{"a version has two counts", stored(func(r *round) {
			r.event("dee", 2).Tallies[rationed] = Tally{Version: 3}
		}), []Rule{NotRebuilt}},
	})
}

func TestAfterTheReleaseHasGoneEveryChangeNeedsItsEvent(t *testing.T) {
	rolled := func() *round {
		r := goodFeed()
		r.SilentUntil = r.key("order20").Start
		for _, subject := range []string{hot, rare, "order7", "order19", "visit"} {
			r.drop(subject, 0)
		}
		r.drop("retried", 1)
		r.Feed.Reread = slices.Clone(r.Feed.Followed)
		return r
	}
	testFlaws(t, rolled, []flaw{
		{"none", func(*round) {}, nil},
		{"a later order has no event", stored(func(r *round) { r.drop("order20", 0) }), []Rule{Skipped}},
		{"a later return has no event", stored(func(r *round) { r.drop("dee", 1); r.drop("dee", 1) }), []Rule{Skipped}},
		{"earlier versions are out of order", stored(func(r *round) { r.swap("order2", "order3") }), []Rule{OutOfOrder}},
		{"an earlier count is wrong", stored(func(r *round) { r.retally("bob", coupon, func(t *Tally) { t.Stock++ }) }), []Rule{NotRebuilt}},
	})
}

func TestAReaderOfIDsIsFaultedOnlyForOrdersThatItSkips(t *testing.T) {
	byID := func() *round {
		r := goodShop()
		r.SilentUntil, r.Feed.ByID = time.Time{}, true
		for _, record := range r.Records {
			if record.Units[coupon]+record.Units[calendar] == 0 {
				r.Feed.Followed = append(r.Feed.Followed, Event{Subject: record.ID, Units: record.Units})
			}
		}
		return r
	}
	testFlaws(t, byID, []flaw{
		{"none", func(*round) {}, nil},
		{"it skips one", func(r *round) { r.drop("order7", 0) }, []Rule{Skipped}},
	})
}

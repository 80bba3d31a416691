package check

import (
	"fmt"
	"slices"
	"testing"
)

const late, voucher, clinic = "product/late", "coupon/voucher", "calendar/clinic"

// A life adds the calls about one record to a round, with their events.
type life struct {
	*round
	id    string
	tally *Tally // of its product or coupon
}

// begin adds the call that makes a record. The key names that and its user too.
func (r *round) begin(id string, kind Kind, resource string, tally *Tally, status Status, slot string, by Tally) life {
	r.Records = append(r.Records, Record{ID: id, User: id, Units: Units{resource: 1}})
	return life{r, id, tally}.did(kind, status, Visit{Slot: slot}, by)
}

// ask adds a call, whose key begins with the record's id.
func (l life) ask(key string, kind Kind, answer Answer) *Call {
	l.call(l.id+" "+key, kind, l.record(l.id).Units, answer)
	c := &l.Calls[len(l.Calls)-1]
	c.User, c.Subject = l.id, l.id
	return c
}

func (l life) did(kind Kind, status Status, visit Visit, by Tally) life {
	answer := done(l.id, status)
	answer.Visit = visit
	c := l.ask(string(kind), kind, answer)
	if from := l.record(l.id).Slot; from != visit.Slot {
		c.From, c.To = from, visit.Slot
	}
	return l.became(eventTypes[kind], status, visit, by)
}

func (l life) became(eventType string, status Status, visit Visit, by Tally) life {
	record := l.record(l.id)
	record.Status, record.Visit = status, visit
	e := Event{ID: fmt.Sprint(len(l.Feed.Followed)), Type: eventType, Subject: l.id, Status: status, Units: record.Units, Visit: visit}
	if t := l.tally; t != nil {
		*t = Tally{Stock: t.Stock + by.Stock, Held: t.Held + by.Held, Sold: t.Sold + by.Sold, Version: t.Version + 1}
		for name := range record.Units {
			e.Tallies = map[string]Tally{name: *t}
		}
	}
	l.Feed.Followed = append(l.Feed.Followed, e)
	return l
}

func (l life) refused(kind Kind, code string) *Call {
	answer := Answer{Outcome: Refused, Code: code}
	for name := range l.record(l.id).Units {
		if code == "sold_out" {
			answer.SoldOut = []string{name}
		}
	}
	return l.ask(code, kind, answer)
}

// open adds goods, and returns their counts for lives to change.
func (r *round) open(res Resource) *Tally {
	t := Tally{Stock: res.Opening, Version: 1}
	r.Resources = append(r.Resources, res)
	r.Feed.Followed = append(r.Feed.Followed, Event{ID: res.Name, Subject: res.Name, Tallies: map[string]Tally{res.Name: t}})
	return &t
}

func goodLifecycles() *round {
	r := goodFeed()
	r.Basic = false
	hold, free, sell := Tally{Stock: -1, Held: 1}, Tally{Stock: 1, Held: -1}, Tally{Stock: -1, Sold: 1}

	units := r.open(Resource{Name: late, Opening: 1, Sold: 1, Version: 6})
	slow := r.begin("slow", Hold, late, units, Held, "", hold).became("order.expired", Expired, Visit{}, free)
	slower := r.begin("slower", Hold, late, units, Held, "", hold).became("order.expired", Expired, Visit{}, free)
	slow.refused(Confirm, "hold_expired")
	slow.did(Retake, Sold, Visit{}, sell)
	slower.refused(Retake, "sold_out")

	claims := r.open(Resource{Name: voucher, Opening: 3, Limit: 1, Sold: 3, Version: 8})
	r.begin("back", Claim, voucher, claims, Sold, "", sell).did(Revoke, Revoked, Visit{}, Tally{Stock: 1, Sold: -1}).refused(Redeem, "claim_unavailable")
	r.begin("gone", Claim, voucher, claims, Sold, "", sell).did(Forfeit, Revoked, Visit{}, Tally{})
	r.begin("spent", Claim, voucher, claims, Sold, "", sell).did(Redeem, Redeemed, Visit{}, Tally{}).refused(Revoke, "invalid_state")
	r.resource(voucher).RedeemUntil = r.key("spent invalid_state").End
	r.begin("kept", Claim, voucher, claims, Sold, "", sell).refused(Redeem, "claim_expired")

	r.Resources = append(r.Resources, Resource{Name: clinic, Opening: 2, Slots: []string{"am", "pm"}, Held: 1, Sold: 1})
	mover := r.begin("mover", Book, clinic, nil, Held, "am", Tally{}).did(Reschedule, Held, Visit{Slot: "pm"}, Tally{})
	mover.refused(Reschedule, "too_soon").Due = "too_soon"
	patient := r.begin("patient", Book, clinic, nil, Held, "am", Tally{})
	full := patient.refused(Reschedule, "sold_out")
	full.From, full.To = "am", "pm"
	patient.refused(Review, "invalid_state").Due = "invalid_state"
	patient.did(Review, Sold, Visit{Slot: "am"}, Tally{}).refused(Cancel, "too_late").Due = "too_late"
	patient.did(Complete, Sold, Visit{"am", "attended"}, Tally{})

	r.Feed.Reread = slices.Clone(r.Feed.Followed)
	return r
}

// again adds a call like one of the round's, with another answer, when all the others are over.
func (r *round) again(key string, answer Answer) {
	c := *r.key(key)
	c.Key, c.Start, c.End, c.Answer = key+" again", at(900), at(901), answer
	r.Calls = append(r.Calls, c)
}

func refusal(code string) Answer { return Answer{Outcome: Refused, Code: code} }

func TestEachFlawOfARetakeIsRejectedByName(t *testing.T) {
	testFlaws(t, goodLifecycles, []flaw{
		{"none", func(*round) {}, nil},
		{"it takes a unit that another has bought", func(r *round) {
			r.key("slower sold_out").Answer, r.record("slower").Status = done("slower", Sold), Sold
		}, []Rule{Oversold, NotConserved, Oversold, Skipped, NotRebuilt}},
		{"it is sold out with the unit in stock", func(r *round) {
			r.key("slower hold").Start, r.key("slower hold").End = at(0), at(1)
			r.again("slower sold_out", done("slower", Expired))
			r.key("slower sold_out again").Kind = Cancel
			r.key("slower sold_out again").Start, r.key("slower sold_out again").End = at(2), at(3)
			r.key("slower sold_out").Start, r.key("slower sold_out").End = at(4), at(5)
		}, []Rule{FalseSoldOut}},
		{"it is refused as expired", func(r *round) { r.key("slower sold_out").Answer = refusal("hold_expired") }, []Rule{WrongAnswer}},
		{"it is refused, and applies", func(r *round) { r.key("slow retake").Answer = busy }, []Rule{ThinTraffic, PhantomOrder}},
		{"it is lost", func(r *round) {
			r.record("slow").Status = Expired
			r.resource(late).Stock, r.resource(late).Sold = 1, 0
		}, []Rule{LostOrder, NotRebuilt}},
		{"it sells during a pause", func(r *round) {
			r.Hot, r.Recoveries = late, nil
			r.Pauses = []Pause{{From: r.key("slow hold_expired").Start, Until: at(900)}}
		}, []Rule{SoldInPause}},
		{"it has no event", stored(func(r *round) { r.drop("slow", 2) }), []Rule{Skipped, NotRebuilt}},
	})
}

func TestEachFlawOfAClaimsEndIsRejectedByName(t *testing.T) {
	testFlaws(t, goodLifecycles, []flaw{
		{"a revoke and a redeem both win", func(r *round) {
			r.key("spent invalid_state").Answer = done("spent", Revoked)
		}, []Rule{LostOrder, Skipped}},
		{"a revoke loses to nothing", func(r *round) {
			r.again("kept claim_expired", refusal("invalid_state"))
			r.Calls[len(r.Calls)-1].Kind = Revoke
		}, []Rule{WrongAnswer}},
		{"a redeem loses to nothing", func(r *round) { r.again("kept claim_expired", refusal("claim_unavailable")) }, []Rule{WrongAnswer}},
		{"a claim is revoked unasked", func(r *round) { r.record("kept").Status = Revoked }, []Rule{LostOrder, NotConserved, NotRebuilt}},
		{"a forfeited unit goes back in stock", func(r *round) { r.resource(voucher).Stock++; r.resource(voucher).Sold-- }, []Rule{NotConserved, NotRebuilt}},
		{"a unit is claimed before its revoke", func(r *round) { r.key("back revoke").Start, r.key("back revoke").End = at(900), at(901) }, []Rule{Oversold}},
		{"a revoke frees its user's limit", func(r *round) { r.give("gone", "back") }, []Rule{LimitPassed}},
		{"a claim is redeemed too late", func(r *round) { r.resource(voucher).RedeemUntil = at(1) }, []Rule{WrongAnswer}},
		{"a claim expires too soon", func(r *round) { r.resource(voucher).RedeemUntil = at(900) }, []Rule{WrongAnswer}},
		{"a revoke has no event", stored(func(r *round) { r.drop("gone", 1) }), []Rule{Skipped, NotRebuilt, Skipped}},
		{"a revoke has an event of another type", stored(func(r *round) { r.event("back", 1).Type = "claim.released" }), []Rule{Skipped}},
	})
}

func TestEachFlawOfABookingsLifeIsRejectedByName(t *testing.T) {
	testFlaws(t, goodLifecycles, []flaw{
		{"two bookings get one last place", func(r *round) {
			r.again("patient sold_out", r.key("patient complete").Answer)
			r.key("patient sold_out again").Slot, r.record("patient").Slot = "pm", "pm"
		}, []Rule{Oversold, Skipped, NotRebuilt}},
		{"a free place is called taken", func(r *round) {
			r.key("mover reschedule").Start, r.key("mover reschedule").End = r.key("patient book").Start, r.key("patient book").End
			r.key("patient sold_out").Start, r.key("patient sold_out").End = at(0), at(1)
		}, []Rule{FalseSoldOut}},
		{"a booking counts against itself", func(r *round) { r.again("patient sold_out", refusal("limit_reached")) }, []Rule{WrongAnswer}},
		{"a move is lost", func(r *round) { r.record("mover").Slot = "am" }, []Rule{LostOrder, NotRebuilt}},
		{"a move ends in another slot", func(r *round) { r.key("mover reschedule").To = "evening" }, []Rule{WrongAnswer, FalseSoldOut}},
		{"an outcome is lost", func(r *round) { r.record("patient").Attendance = "" }, []Rule{LostOrder, NotRebuilt}},
		{"a booking is completed with no outcome", stored(func(r *round) {
			r.key("patient complete").Attendance, r.record("patient").Attendance, r.event("patient", 2).Attendance = "", "", ""
		}), []Rule{WrongAnswer}},
		{"an approved booking cannot be completed", func(r *round) { r.again("patient complete", refusal("invalid_state")) }, []Rule{WrongAnswer}},
		{"a cut-off is not kept", func(r *round) { r.again("patient too_late", r.key("patient complete").Answer) }, []Rule{WrongAnswer}},
		{"a move has no event", stored(func(r *round) { r.drop("mover", 1) }), []Rule{Skipped, NotRebuilt}},
		{"a completion has no event", stored(func(r *round) { r.drop("patient", 2) }), []Rule{Skipped, NotRebuilt}},
		{"an event has the wrong outcome", stored(func(r *round) { r.event("patient", 2).Attendance = "no_show" }), []Rule{Skipped, NotRebuilt}},
	})
}

func TestTrafficIsThinWithoutEachOfTheLaterCommands(t *testing.T) {
	for _, key := range []string{
		"slow retake", "slow hold_expired", "back revoke", "gone forfeit", "spent redeem", "kept claim_expired", "mover reschedule",
		"mover too_soon", "patient sold_out", "patient invalid_state", "patient too_late", "patient complete",
	} {
		r := goodLifecycles()
		r.key(key).Answer = busy
		if !r.Check(r.Fault).Broke(ThinTraffic) {
			t.Errorf("it passes without %s", key)
		}
	}
}

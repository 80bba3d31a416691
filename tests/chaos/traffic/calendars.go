package traffic

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
)

// The shop has two calendars. One has a few places next week, which visitors fight over and move
// between. The clinic has room for all in a slot that has begun, so its bookings can be completed.

var slots = []string{"morning", "afternoon", "evening"}

const (
	clinicSlot   = "all-day"
	clinicPlaces = 10_000

	minutesInADay = 24 * 60
)

func (s *sale) schedule(res check.Resource) inventoryclient.Schedule {
	if res.Name == s.clinic {
		return inventoryclient.Schedule{
			TimeZone: s.noonZone(), Slots: []inventoryclient.Slot{{ID: clinicSlot, Start: "00:00", End: "23:59", Capacity: res.Opening}},
			LeadDays: new(0), MaxPendingPerUser: inventoryclient.Clear[int64](),
			ReviewStages: new(2), DistinctReviewers: new(true), ChangeCutoffMinutes: new(60),
		}
	}
	schedule := inventoryclient.Schedule{TimeZone: "UTC", MaxPendingPerUser: inventoryclient.Set(res.Limit), ReviewStages: new(1)}
	for i, slot := range res.Slots {
		schedule.Slots = append(schedule.Slots, inventoryclient.Slot{
			ID: slot, Start: fmt.Sprintf("%d:00", 10+4*i), End: fmt.Sprintf("%d:00", 12+4*i), Capacity: res.Opening / int64(len(res.Slots)),
		})
	}
	if !s.basic {
		schedule.LeadDays, schedule.MinNoticeMinutes, schedule.ChangeCutoffMinutes = new(0), new(3*minutesInADay), new(minutesInADay)
	}
	return schedule
}

// noonZone is where the shop opened at about noon, so that no round sees the date change. That date
// is also UTC's. The sign in the name is the reverse of the offset's.
func (s *sale) noonZone() string { return fmt.Sprintf("Etc/GMT%+d", s.opened.Hour()-12) }

// day returns the date that is so many days after the opening.
func (s *sale) day(n int) string { return s.opened.AddDate(0, 0, n).Format(time.DateOnly) }

// book takes a place next week. Only the first slot's are ever kept, so the others go on changing hands.
func (v *visitor) book(ctx context.Context) {
	at := v.dice.IntN(len(slots))
	booking := inventoryclient.NewBooking{UserID: v.user, Date: v.day(7), SlotID: slots[at]}
	if !v.take(ctx, check.Call{Kind: check.Book, To: slots[at]}, "calendars/"+idOf(v.calendar)+"/bookings", booking) {
		return
	}
	for range 3 {
		if v.pause(ctx, upTo(v.dice, time.Second/3)) && !v.basic {
			at = v.move(ctx, at)
		}
	}
	if at > 0 || v.dice.IntN(2) == 0 {
		v.act(ctx, check.Call{Kind: check.Cancel, From: slots[at]}, "bookings", "cancel", struct{}{})
	}
}

// move tries for another slot, or for a day that is within the notice. It returns where the booking then is.
func (v *visitor) move(ctx context.Context, from int) (at int) {
	if v.dice.IntN(4) == 0 {
		v.act(ctx, check.Call{Kind: check.Reschedule, Due: "too_soon"}, "bookings", "reschedule", inventoryclient.Move{Date: v.day(2), SlotID: slots[from]})
		return from
	}
	to := (from + 1 + v.dice.IntN(len(slots)-1)) % len(slots)
	call := check.Call{Kind: check.Reschedule, From: slots[from], To: slots[to]}
	if v.act(ctx, call, "bookings", "reschedule", inventoryclient.Move{Date: v.day(7), SlotID: slots[to]}).Outcome != check.Succeeded {
		return from
	}
	return to
}

// attend takes a booking at the clinic from start to end, and tries each short cut that the rules forbid.
func (v *visitor) attend(ctx context.Context) {
	booking := inventoryclient.NewBooking{UserID: v.user, Date: v.day(0), SlotID: clinicSlot}
	if !v.take(ctx, check.Call{Kind: check.Book, To: clinicSlot}, "calendars/"+idOf(v.clinic)+"/bookings", booking) {
		return
	}
	approval := func(stage int, reviewer string) inventoryclient.Review {
		return inventoryclient.Review{Stage: stage, Decision: inventoryclient.Approve, Reviewer: reviewer}
	}
	outcome := map[string]string{"outcome": []string{"attended", "no_show"}[v.dice.IntN(2)]}
	for _, step := range []struct {
		call   check.Call
		action string
		body   any
	}{
		{check.Call{Kind: check.Review}, "reviews", approval(1, "ann")},
		{check.Call{Kind: check.Review, Due: "invalid_state"}, "reviews", approval(2, "ann")},
		{check.Call{Kind: check.Complete, Due: "invalid_state"}, "complete", outcome},
		{check.Call{Kind: check.Review}, "reviews", approval(2, "bob")},
		{check.Call{Kind: check.Cancel, Due: "too_late"}, "cancel", struct{}{}},
		{check.Call{Kind: check.Complete}, "complete", outcome},
	} {
		if !v.act(ctx, step.call, "bookings", step.action, step.body).Final() {
			return
		}
	}
}

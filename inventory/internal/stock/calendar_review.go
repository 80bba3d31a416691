package stock

import (
	"slices"
	"time"
)

// A Decision is a reviewer's.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Reject  Decision = "reject"
)

// A Review is what was decided at one stage, by whom and why.
type Review struct {
	Stage    int       `json:"stage"`
	Decision Decision  `json:"decision"`
	Reviewer string    `json:"reviewer"`
	Reason   string    `json:"reason,omitzero"`
	At       time.Time `json:"at,omitzero"`
	Actor    string    `json:"actor,omitzero" doc:"The name of the API key that sent it. It is left out if the service has no keys."`
}

// ReviewBooking decides a pending booking's next stage.
type ReviewBooking struct {
	BookingID string
	Review    Review // without its time and actor
}

func (c ReviewBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

func (c ReviewBooking) apply(d *draft) Outcome {
	before, ok := d.bookingToChange(c.BookingID)
	if !ok {
		return noBooking(c.BookingID)
	}
	calendar := d.calendarOf(before)
	stranded, why := calendar.Strands(d.now, before)
	own := slices.IndexFunc(before.Reviews, func(r Review) bool { return r.Reviewer == c.Review.Reviewer })
	switch next := len(before.Reviews) + 1; {
	case before.Status != BookingPending:
		return refuse(InvalidState, "booking %q is %s, not pending", before.ID, before.Status)
	case c.Review.Stage != next:
		return refuse(InvalidState, "booking %q waits for stage %d, not %d", before.ID, next, c.Review.Stage)
	case calendar.DistinctReviewers && own >= 0:
		return refuse(InvalidState, "%q decided stage %d of booking %q, and each stage needs another reviewer", c.Review.Reviewer, own+1, before.ID)
	case stranded != "" && c.Review.Decision == Approve:
		return refuse(InvalidState, "booking %q is stranded, and cannot be approved until it is moved: %s", before.ID, why)
	}
	after, kind := before, EntryApproved
	c.Review.At, c.Review.Actor = d.now, d.actor
	after.Reviews = append(slices.Clip(before.Reviews), c.Review)
	if c.Review.Decision == Reject {
		after.Status, kind = BookingRejected, EntryRejected
	} else if c.Review.Stage == after.ReviewStages {
		after.Status = BookingApproved
	}
	return d.changeBooking(before, after, kind)
}

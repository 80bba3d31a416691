//go:build !short

package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

func TestAReviewerSignsInAndDecidesBookings(t *testing.T) {
	s := newSite(t, 1, keys)
	s.addClinic(1)
	bookings := map[inventory.Status]string{
		inventory.Approved: s.book("ada", `"<b>x</b>"`), inventory.Rejected: s.book("lin", "110101199003071237"),
	}
	b := open(t, s.replicas[0], "")

	b.focusIsOn("[name=secret]")
	b.types("x" + kb.Enter)
	b.sees(".problem", "That is not the secret of any key.")
	b.signIn(kb.Backspace + reviewerSecret)
	b.sees("nav", "CalendarsReviews")

	b.press(`a[href="#reviews"]`)
	b.sees("[data-title=Details]", "<b>x</b>")
	b.sees("[data-title=Details]", "110101199003071237")
	b.reads("[data-title=Place]", "morning, 09:00–12:00")
	for i, label := range []string{"Approve the booking of ada", "Reject the booking of lin"} {
		b.fill(labelled(label), "seen"+kb.Enter)
		b.counts("dialog", 0)
		b.counts("tbody tr", 1-i)
	}
	b.sees(".empty strong", "Nothing awaits review")
	for status, id := range bookings {
		if got, err := s.Booking(t.Context(), id); err != nil || got.Status != status || got.Reviews[0].Reviewer != "rita" {
			t.Errorf("got %+v (%v), want it %s by rita", got, err, status)
		}
	}

	b.choose("Rejected")
	b.reads("[data-title=Decisions]", "rita rejected stage 1")
	b.press("tbody a")
	b.sees(".day:first-child li:first-child", "morning09:00–12:002 free1 of 3 booked")
}

func TestAReviewerWhoComesSecondIsToldWhoDecidedWhat(t *testing.T) {
	s := newSite(t, 1)
	s.addClinic(3)
	id := s.book("ada", "")
	b := open(t, s.replicas[0], "#reviews")
	approve := labelled("Approve the booking of ada")

	b.fill(approve, "Rita")
	_, err := s.ReviewBooking(t.Context(), id, inventory.Review{Stage: 1, Decision: inventory.Approve, Reviewer: "Omar", Reason: "papers seen"})
	must.OK(t, err)
	b.types(kb.Enter)
	b.sees("dialog .problem", "Your decision was not recorded. Omar approved stage 1 (“papers seen”). It now waits for stage 2 of 3.")
	b.sees("dialog footer", "Close")
	b.sees(cell(id, "Status"), "Stage 2 of 3")
	b.reads(cell(id, "Decisions"), "Omar approved stage 1")
	b.omits(id)

	b.do(chromedp.Reload())
	b.press(approve)
	b.confirm() // with the name that was remembered
	b.reads(cell(id, "Decisions"), "Rita approved stage 2")
	b.press(approve)
	b.confirm()
	b.dismiss("Rita decided an earlier stage, so someone else must decide this one.")
}

func TestAStrandedBookingIsListedAndApprovedOnlyOnceItIsMoved(t *testing.T) {
	s := newSite(t, 1)
	s.addClinic(1)
	id := s.book("ada", "")
	b := open(t, s.replicas[0], "#reviews")
	approve := labelled("Approve the booking of ada")

	b.fill(approve, "Rita")
	_, err := s.EditCalendar(t.Context(), "clinic", inventory.Schedule{Slots: []inventory.Slot{afternoon}})
	must.OK(t, err)
	b.types(kb.Enter)
	b.dismiss("Its slot has been removed, so it cannot be approved until it is moved.")
	b.sees(cell(id, "Actions"), "MoveReject")

	b.choose("Stranded")
	b.await(`location.hash === "#reviews?show=stranded"`)
	b.press(labelled("Move the booking of ada"))
	b.tabTo("[name=slot]")
	b.types("a")
	b.confirm()
	b.sees(".empty strong", "No bookings match")
	b.choose(kb.Home)
	b.reads(cell(id, "Place"), "afternoon, 13:00–17:00")
	b.counts(approve, 1)
}

func TestAStrandedBookingIsNotSaidToMoveToWhereItIs(t *testing.T) {
	s := newSite(t, 1)
	s.addClinic(1)
	s.book("ada", "")
	closed := strings.ToLower(must.Get(time.Parse(time.DateOnly, bookedDay)).Weekday().String())
	_, err := s.EditCalendar(t.Context(), "clinic", inventory.Schedule{ClosedWeekdays: []string{closed}})
	must.OK(t, err)
	b := open(t, s.replicas[0], "#reviews?show=stranded")

	b.press(labelled("Move the booking of ada"))
	b.tabTo("[name=slot]")
	b.types("m")
	b.confirm()
	b.dismiss("That is where it is now.")
}

func TestAReviewerRecordsAttendanceOnceTheSlotHasBegun(t *testing.T) {
	s := newSite(t, 1, keys)
	now := time.Now().UTC()
	zone := fmt.Sprintf("Etc/GMT%+d", now.Hour()-12) // where it is about noon
	must.Get(s.CreateCalendar(t.Context(), "clinic", inventory.Schedule{TimeZone: zone, Slots: []inventory.Slot{
		{ID: "morning", Start: "09:00", End: "17:00", Capacity: 3}, {ID: "evening", Start: "18:00", End: "21:00", Capacity: 3},
	}}))
	today := now.Format(time.DateOnly)
	begun := must.Get(s.Book(t.Context(), "clinic", inventory.NewBooking{UserID: "ada", Date: today, SlotID: "morning"})).ID
	must.Get(s.Book(t.Context(), "clinic", inventory.NewBooking{UserID: "lin", Date: today, SlotID: "evening"}))
	later := s.book("omar", "")
	b := open(t, s.replicas[0], "#reviews?show=approved")
	b.signIn(reviewerSecret)

	b.sees(cell(later, "Status"), "Approved")
	b.counts(labelled("Attendance of omar"), 0)
	b.fill(labelled("Attendance of lin"), "A")
	b.confirm()
	b.dismiss("Nothing was recorded. Its slot has not begun yet.")
	for _, outcome := range []string{"Did not come", "Attended"} {
		b.fill(labelled("Attendance of ada"), outcome[:1])
		b.confirm()
		b.sees(cell(begun, "Status"), "Approved"+outcome)
	}
}

func TestALongNoteDoesNotCrushItsRow(t *testing.T) {
	s := newSite(t, 1)
	s.addClinic(1)
	id := s.book("ada-lovelace", fmt.Sprintf(`{"note": %q}`, strings.Repeat("Bring the papers. ", 500)+strings.Repeat("x", 500)))
	b := open(t, s.replicas[0], "#reviews")
	keepsItsShape := func() {
		t.Helper()
		b.await(`document.querySelector("tbody strong")?.getClientRects().length === 1`)
		b.await("document.querySelector(%q).offsetWidth > 150", cell(id, "Place"))
		b.await(`document.querySelector("tbody tr").offsetHeight < 350`)
	}
	keepsItsShape()
	b.fitsAPhone()
	keepsItsShape()
	b.tabTo(".notes")
}

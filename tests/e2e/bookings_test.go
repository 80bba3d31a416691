//go:build !short

package e2e

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

func dateIn(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }

func allDay(id string, capacity int64) inventory.Slot {
	return inventory.Slot{ID: id, Start: "00:00", End: "24:00", Capacity: capacity}
}

func racedMovesLoseNoPlace(t *testing.T, d *deployment) {
	const movers = 6 // two for each replica
	ctx, home := t.Context(), dateIn(2)
	office := must.Get(d.Client.CreateCalendar(ctx, rand.Text(), inventory.Schedule{TimeZone: "UTC", Slots: []inventory.Slot{allDay("wide", movers), allDay("last", 1)}})).ID
	booked := wantWinners(t, movers, movers, "", func(i int) (*inventory.Booking, error) {
		return d.Client.Book(ctx, office, inventory.NewBooking{UserID: fmt.Sprint("mover", i), Date: home, SlotID: "wide", UniqueKey: fmt.Sprint(i)})
	})
	places := map[string]string{}
	for _, b := range booked {
		places[b.ID] = home + " wide"
	}
	for round := range 5 {
		to := inventory.Move{Date: dateIn(3 + round), SlotID: "last"}
		winner := wantWinners(t, movers, 1, inventory.ErrSoldOut, func(i int) (*inventory.Booking, error) {
			return d.Client.RescheduleBooking(ctx, booked[i].ID, to)
		})[0]
		places[winner.ID] = to.Date + " last"
	}
	stored := map[string]string{}
	for b, err := range d.Client.Bookings(ctx, inventory.BookingFilter{CalendarID: office, Status: inventory.Approved}) {
		must.OK(t, err)
		stored[b.ID] = b.Date + " " + b.SlotID
	}
	must.Match(t, "where the bookings are", stored, places)
	wantCleanAudit(t, d)
}

func bookingLivesItsWholeLife(t *testing.T, d *deployment) {
	// It is about noon there, so that the day does not end during the test.
	zone := fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	today := time.Now().In(must.Get(time.LoadLocation(zone))).Format(time.DateOnly)
	ctx := t.Context()
	office := must.Get(d.Client.CreateCalendar(ctx, rand.Text(), inventory.Schedule{
		TimeZone: zone, Slots: []inventory.Slot{allDay("old", 9)}, ReviewStages: new(1), ChangeCutoffMinutes: new(60),
	})).ID
	book := func(slot string) (*inventory.Booking, error) {
		return d.Client.Book(ctx, office, inventory.NewBooking{UserID: "u", Date: today, SlotID: slot, UniqueKey: "VIN"})
	}
	id := must.Get(book("old")).ID
	_, err := d.Client.CancelBooking(ctx, id)
	must.Is(t, err, inventory.ErrTooLate)

	must.Get(d.Client.EditCalendar(ctx, office, inventory.Schedule{Slots: []inventory.Slot{allDay("new", 9)}}))
	stranded := map[string]inventory.Stranding{}
	for b, err := range d.Client.Bookings(ctx, inventory.BookingFilter{CalendarID: office, Stranded: true}) {
		must.OK(t, err)
		stranded[b.ID] = b.Stranded
	}
	must.Match(t, "the stranded", stranded, map[string]inventory.Stranding{id: inventory.SlotRemoved})
	must.Get(d.Client.RescheduleBooking(ctx, id, inventory.Move{Date: today, SlotID: "new"}))
	must.Get(d.Client.ReviewBooking(ctx, id, inventory.Review{Stage: 1, Decision: inventory.Approve, Reviewer: "desk"}))
	must.Equal(t, "the outcome", must.Get(d.Client.CompleteBooking(ctx, id, inventory.Attended)).Outcome, inventory.Attended)

	next := wantWinners(t, 6, 1, inventory.ErrDuplicateKey, func(int) (*inventory.Booking, error) { return book("new") })[0]
	must.Equal(t, "the next booking", must.Get(d.Client.CancelBookingPastCutoff(ctx, next.ID)).Status, inventory.Cancelled)
	wantCleanAudit(t, d)
}

package store_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// Among the commands of every kind, too few bookings live long enough to be completed.
func TestRandomBatchesOfBookingsAgreeWithANaiveModel(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		p, seen := newPlayer(t, s, 0), map[string]bool{}
		p.onlyBookings = true
		for _, size := range p.Perm(40) {
			for _, answer := range p.play(t, s, size+1) {
				seen[answer] = true
			}
		}
		must.Empty(t, "the audit", must.Get(s.Audit(t.Context())))
		for _, answer := range []string{
			"pending", "approved", "rejected", "cancelled", "attended", "no_show", "slot_removed",
			"not_found", "sold_out", "limit_reached", "duplicate_key", "too_soon", "too_late", "invalid_state",
		} {
			if !seen[answer] {
				t.Errorf("no command was answered %q, so the run proves too little", answer)
			}
		}
	})
}

func (p *player) bookingCommand(id, user string) stock.Command {
	absent := modelBooking{Book: stock.Book{ID: "absent"}}
	booking := recent(p, p.bookings[:p.bookingCount], absent)
	approved := recent(p, slices.DeleteFunc(slices.Clone(p.bookings[:p.bookingCount]), func(b *modelBooking) bool { return b.status != "approved" }), absent)
	book := stock.Book{
		ID: id, CalendarID: "k", UserID: user, SlotID: pick(p, "am", "pm"), UniqueKey: pick(p, "", id, "vin", " VIN ", booking.UniqueKey, approved.UniqueKey),
		Date: stock.DateOf(p.now.AddDate(0, 0, pick(p, 0, 1+p.serial/50))),
	}
	either := pick(p, booking, approved)
	return pick[stock.Command](p,
		stock.EditCalendar{ID: "k", Slots: new(slots(1 + int64(p.serial)/100 + p.Int64N(3))[pick(p, 0, 0, 1):])},
		book, book, book,
		stock.ReviewBooking{BookingID: booking.ID, Review: stock.Review{Stage: booking.approved + 1, Decision: stock.Approve}},
		stock.ReviewBooking{BookingID: booking.ID, Review: stock.Review{Stage: pick(p, 1, booking.approved+1), Decision: stock.Approve}},
		stock.ReviewBooking{BookingID: booking.ID, Review: stock.Review{Stage: 1 + p.IntN(2), Decision: pick(p, stock.Approve, stock.Reject)}},
		stock.CancelBooking{BookingID: pick(p, booking, either).ID, Override: p.IntN(3) == 0},
		stock.RescheduleBooking{BookingID: either.ID, Date: book.Date, SlotID: book.SlotID, Override: p.IntN(3) == 0},
		stock.RescheduleBooking{BookingID: booking.ID, Date: booking.Date, SlotID: book.SlotID},
		stock.CompleteBooking{BookingID: either.ID, Outcome: pick(p, stock.Attended, stock.NoShow)},
	)
}

// afternoon is when the model lives: today's slot am is over, pm has begun, and only those two
// are past the cut-off.
func afternoon() time.Time {
	return time.Now().UTC().Truncate(24 * time.Hour).Add((24 + 14) * time.Hour)
}

type modelBooking struct {
	stock.Book
	status, outcome string
	approved        int
}

func (b *modelBooking) live() bool { return b.status == "pending" || b.status == "approved" }
func (b *modelBooking) open() bool { return b.live() && b.outcome == "" }

func (m *model) isToday(date stock.Date) bool { return date == stock.DateOf(m.now) }

func (m *model) offers(slotID string) bool {
	return slices.ContainsFunc(m.slots, func(s stock.Slot) bool { return s.ID == slotID })
}

func (m *model) show(b *modelBooking) string {
	if b.open() && !m.offers(b.SlotID) {
		return "slot_removed"
	}
	return cmp.Or(b.outcome, b.status)
}

// unlessRoom judges a booking against all the others.
func (m *model) unlessRoom(c stock.Book, pending bool) string {
	others := func(match func(*modelBooking) bool) int64 {
		return count(m.bookings, func(b *modelBooking) bool { return b.ID != c.ID && match(b) })
	}
	sameKey := func(b *modelBooking) bool {
		return c.UniqueKey != "" && strings.EqualFold(strings.TrimSpace(b.UniqueKey), strings.TrimSpace(c.UniqueKey))
	}
	switch {
	case !m.offers(c.SlotID):
		return "not_found"
	case others(func(b *modelBooking) bool { return b.live() && b.Date == c.Date && b.SlotID == c.SlotID }) >= m.slots[0].Capacity:
		return "sold_out"
	case pending && others(func(b *modelBooking) bool { return b.status == "pending" && b.UserID == c.UserID }) >= maxPending:
		return "limit_reached"
	case others(func(b *modelBooking) bool { return b.open() && sameKey(b) }) > 0:
		return "duplicate_key"
	case m.isToday(c.Date) && c.SlotID == "am":
		return "too_soon"
	}
	return ""
}

func (m *model) book(c stock.Book) string {
	if code := m.unlessRoom(c, true); code != "" {
		return code
	}
	m.bookings = append(m.bookings, &modelBooking{Book: c, status: "pending"})
	return "pending"
}

func (m *model) onBooking(id string, do func(*modelBooking) string) string {
	if b := find(m.bookings, func(b *modelBooking) bool { return b.ID == id }); b != nil {
		return do(b)
	}
	return "not_found"
}

func (m *model) review(b *modelBooking, r stock.Review) string {
	switch {
	case b.status != "pending" || r.Stage != b.approved+1:
		return "invalid_state"
	case r.Decision == stock.Reject:
		b.status = "rejected"
	case !m.offers(b.SlotID):
		return "invalid_state"
	case r.Stage == reviewStages:
		b.status = "approved"
	}
	b.approved++
	return b.status
}

func (m *model) cancelBooking(b *modelBooking, c stock.CancelBooking) string {
	switch {
	case b.status == "rejected" || b.outcome != "":
		return "invalid_state"
	case b.live() && m.isToday(b.Date) && !c.Override:
		return "too_late"
	}
	b.status = "cancelled"
	return b.status
}

func (m *model) move(b *modelBooking, c stock.RescheduleBooking) string {
	moved := b.Book
	moved.Date, moved.SlotID = c.Date, c.SlotID
	switch {
	case !b.open():
		return "invalid_state"
	case b.Date == c.Date && b.SlotID == c.SlotID:
		return m.show(b)
	case m.isToday(b.Date) && !c.Override:
		return "too_late"
	}
	if code := m.unlessRoom(moved, b.status == "pending"); code != "" {
		return code
	}
	b.Book = moved
	return b.status
}

func (m *model) complete(b *modelBooking, c stock.CompleteBooking) string {
	if b.status != "approved" || !m.isToday(b.Date) {
		return "invalid_state"
	}
	b.outcome = string(c.Outcome)
	return b.outcome
}

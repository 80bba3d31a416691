package store_test

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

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

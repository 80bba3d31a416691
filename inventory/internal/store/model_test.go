package store_test

import (
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// A model is the rules written naively, one command at a time. It keeps no counts
// and no ledger: whatever a rule needs, it adds up from all the records.
type model struct {
	now      time.Time
	putIn    map[stock.Resource]int64
	settings map[stock.Resource]stock.Settings
	orders   []*modelOrder
	claims   []*modelClaim
	bookings []*modelBooking
	slots    []stock.Slot
}

type modelOrder struct {
	id, user, claim, status     string
	start, expires              time.Time
	bought, returned, restocked map[string]int64
}

type modelClaim struct {
	id, user           string
	redeemed           bool // outside any order
	revoked, restocked bool
}

func (o *modelOrder) live() bool { return o.status == "held" || o.status == "confirmed" }

func find[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func count[T any](all []*T, match func(*T) bool) (n int64) {
	for _, record := range all {
		if match(record) {
			n++
		}
	}
	return n
}

func (m *model) counts(r stock.Resource) (c stock.Counts) {
	kind, id := r.Split()
	if kind == stock.KindCoupon {
		c.Sold = count(m.claims, func(c *modelClaim) bool { return !c.restocked })
	}
	for _, o := range m.orders {
		switch o.status {
		case "held":
			c.Held += o.bought[id]
		case "confirmed":
			c.Sold += o.bought[id] - o.restocked[id]
		default:
			c.Sold += o.returned[id] - o.restocked[id]
		}
	}
	c.Stock = m.putIn[r] - c.Held - c.Sold
	return c
}

// apply returns a refusal's code, or else the status of the record, if there is one.
func (m *model) apply(command stock.Command) string {
	switch c := command.(type) {
	case stock.Adjust:
		if m.counts(c.Resource).Stock+c.Delta < 0 {
			return "insufficient_stock"
		}
		m.putIn[c.Resource] += c.Delta
	case stock.EditGoods:
		m.settings[c.Resource] = stock.Settings{Published: *c.Published, PerUserLimit: *c.PerUserLimit, RedeemUntil: *c.RedeemUntil}
	case stock.EditCalendar:
		m.slots = *c.Slots
	case stock.Expire:
		for _, o := range m.orders {
			if slices.Contains(c.OrderIDs, o.id) && m.lapsed(o) {
				o.status = "expired"
			}
		}
	case stock.PlaceOrder:
		return m.place(c)
	case stock.Confirm:
		return m.onOrder(c.OrderID, func(o *modelOrder) string { return m.confirm(o, c) })
	case stock.Cancel:
		return m.onOrder(c.OrderID, func(o *modelOrder) string { return m.cancel(o, c) })
	case stock.Extend:
		return m.onOrder(c.OrderID, func(o *modelOrder) string { return m.extend(o, c) })
	case stock.Return:
		return m.onOrder(c.OrderID, func(o *modelOrder) string { return takeBack(o, c) })
	case stock.ClaimCoupon:
		return m.claim(c)
	case stock.Redeem:
		return m.redeem(c)
	case stock.Revoke:
		return m.revoke(c)
	case stock.Book:
		return m.book(c)
	case stock.ReviewBooking:
		return m.onBooking(c.BookingID, func(b *modelBooking) string { return m.review(b, c.Review) })
	case stock.CancelBooking:
		return m.onBooking(c.BookingID, func(b *modelBooking) string { return m.cancelBooking(b, c) })
	case stock.RescheduleBooking:
		return m.onBooking(c.BookingID, func(b *modelBooking) string { return m.move(b, c) })
	case stock.CompleteBooking:
		return m.onBooking(c.BookingID, func(b *modelBooking) string { return m.complete(b, c) })
	}
	return ""
}

func (m *model) onOrder(id string, do func(*modelOrder) string) string {
	if o := find(m.orders, func(o *modelOrder) bool { return o.id == id }); o != nil {
		return do(o)
	}
	return "not_found"
}

func (m *model) lapsed(o *modelOrder) bool {
	return o.status == "expired" || o.status == "held" && !o.expires.After(m.now)
}

func (m *model) unlessHeld(o *modelOrder) string {
	switch {
	case m.lapsed(o):
		return "hold_expired"
	case o.status != "held":
		return "invalid_state"
	}
	return ""
}

func (m *model) confirm(o *modelOrder, c stock.Confirm) string {
	if c.Retake && m.lapsed(o) {
		return m.retake(o)
	}
	if code := m.unlessHeld(o); code != "" && o.status != "confirmed" {
		return code
	}
	o.status = "confirmed"
	return o.status
}

// retake sweeps the hold up first, and undoes that if it must.
func (m *model) retake(o *modelOrder) string {
	was := o.status
	o.status = "expired"
	if code := m.unlessOrderable(o.user, o.bought, o.claim); code != "" {
		o.status = was
		return code
	}
	o.status = "confirmed"
	return o.status
}

func (m *model) cancel(o *modelOrder, c stock.Cancel) string {
	switch {
	case m.lapsed(o):
		o.status = "expired"
	case o.status == "confirmed" && !c.AllowConfirmed:
		return "invalid_state"
	default:
		o.status = "cancelled"
	}
	return o.status
}

func (m *model) extend(o *modelOrder, c stock.Extend) string {
	if code := m.unlessHeld(o); code != "" {
		return code
	}
	o.expires = slices.MinFunc([]time.Time{m.now.Add(c.Hold), o.start.Add(c.Max)}, time.Time.Compare)
	return o.status
}

func sum(lines []stock.Line) map[string]int64 {
	units := map[string]int64{}
	for _, l := range lines {
		units[l.ProductID] += l.Quantity
	}
	return units
}

func takeBack(o *modelOrder, c stock.Return) string {
	for id, n := range sum(c.Lines) {
		if o.status != "confirmed" || o.returned[id]+n > o.bought[id] {
			return "invalid_state"
		}
	}
	for id, n := range sum(c.Lines) {
		if o.returned[id] += n; c.Restock {
			o.restocked[id] += n
		}
	}
	return o.status
}

// place cancels the order that is replaced first, and undoes that if it must.
func (m *model) place(c stock.PlaceOrder) (answer string) {
	start, expires := m.now, m.now.Add(c.Hold)
	if c.Replaces != "" {
		old := find(m.orders, func(o *modelOrder) bool { return o.id == c.Replaces && o.user == c.UserID })
		if old == nil {
			return "not_found"
		}
		if code := m.unlessHeld(old); code != "" {
			return code
		}
		if c.BasketMax > 0 {
			start, expires = old.start, slices.MinFunc([]time.Time{expires, old.start.Add(c.BasketMax)}, time.Time.Compare)
		}
		old.status = "cancelled"
		defer func() {
			if answer != "held" && answer != "confirmed" {
				old.status = "held"
			}
		}()
	}

	if code := m.unlessOrderable(c.UserID, sum(c.Lines), c.ClaimID); code != "" {
		return code
	}

	o := &modelOrder{
		id: c.ID, user: c.UserID, claim: c.ClaimID, status: "confirmed", start: start, expires: expires,
		bought: sum(c.Lines), returned: map[string]int64{}, restocked: map[string]int64{},
	}
	if c.Hold > 0 {
		o.status = "held"
	}
	m.orders = append(m.orders, o)
	return o.status
}

func (m *model) unlessOrderable(user string, units map[string]int64, claim string) string {
	var codes []string
	for id, n := range units {
		var has int64
		for _, o := range m.orders {
			if o.user == user && o.live() {
				has += o.bought[id] - o.returned[id]
			}
		}
		codes = append(codes, m.obstacle(stock.KindProduct.Resource(id), has, n))
	}
	for _, code := range []string{"not_found", "not_published", "limit_reached", "sold_out"} {
		if slices.Contains(codes, code) {
			return code
		}
	}
	if claim != "" {
		return m.unlessSpendable(claim, user)
	}
	return ""
}

func (m *model) obstacle(r stock.Resource, has, wants int64) string {
	switch s, ok := m.settings[r]; {
	case !ok:
		return "not_found"
	case !s.Published:
		return "not_published"
	case s.PerUserLimit > 0 && has+wants > s.PerUserLimit:
		return "limit_reached"
	case wants > m.counts(r).Stock:
		return "sold_out"
	}
	return ""
}

func (m *model) claim(c stock.ClaimCoupon) string {
	has := count(m.claims, func(claim *modelClaim) bool { return claim.user == c.UserID })
	if code := m.obstacle(stock.KindCoupon.Resource(c.CouponID), has, 1); code != "" {
		return code
	}
	m.claims = append(m.claims, &modelClaim{id: c.ID, user: c.UserID})
	return "claimed"
}

func (m *model) findClaim(id string) *modelClaim {
	return find(m.claims, func(c *modelClaim) bool { return c.id == id })
}

func (m *model) spent(c *modelClaim) bool {
	return c.redeemed || find(m.orders, func(o *modelOrder) bool { return o.claim == c.id && o.live() }) != nil
}

func (m *model) unlessSpendable(id, user string) string {
	switch c, until := m.findClaim(id), m.settings["coupon/c"].RedeemUntil; {
	case c == nil || c.user != user || c.revoked || m.spent(c):
		return "claim_unavailable"
	case !until.IsZero() && !until.After(m.now):
		return "claim_expired"
	}
	return ""
}

func (m *model) redeem(c stock.Redeem) string {
	claim := m.findClaim(c.ClaimID)
	if claim == nil {
		return "not_found"
	}
	if code := m.unlessSpendable(c.ClaimID, c.UserID); code != "" {
		return code
	}
	claim.redeemed = true
	return "redeemed"
}

func (m *model) revoke(c stock.Revoke) string {
	switch claim := m.findClaim(c.ClaimID); {
	case claim == nil:
		return "not_found"
	case m.spent(claim):
		return "invalid_state"
	case !claim.revoked:
		claim.revoked, claim.restocked = true, c.Restock
	}
	return "revoked"
}

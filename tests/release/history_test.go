//go:build !short

package release

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const ok = "ok" // stands for the code of a success

// A history makes every kind of record and of stored answer that the release has. In
// its paths and bodies, @ stands for its name, so that several can share a database.
type history struct {
	caller
	name    string
	changes []shop.Request
	answers []shop.Answer // of the changes
	paths   []string      // at which the records can be read

	// These are left unfinished, for resume.
	day, hold, sale, claim, booking string
}

func writeHistory(c caller, name string) *history {
	h := &history{caller: c, name: name, day: inDays(7)}
	h.products()
	h.orders()
	h.coupons()
	h.calendars()
	h.bookings()
	return h
}

func inDays(n int) string { return time.Now().AddDate(0, 0, n).Format(time.DateOnly) }

// change sends a request such as "POST /v1/orders" under a new key, checks the code of
// its answer, and returns the id that the answer has.
func (h *history) change(want, route, body string, args ...any) string {
	h.t.Helper()
	method, path, _ := strings.Cut(h.named(route), " ")
	req := shop.Request{Method: method, Path: path, Key: rand.Text(), Body: h.named(fmt.Sprintf(body, args...))}
	answer := h.do(req)
	if got := cmp.Or(answer.Code, ok); got != want {
		h.t.Fatalf("%s %s %.200s: got %v, want %s", method, path, req.Body, answer, want)
	}
	h.changes, h.answers = append(h.changes, req), append(h.answers, answer)

	var record struct{ ID string }
	must.OK(h.t, answer.Decode(answer.Status, &record))
	return record.ID
}

// create is change for a new record, which can then be read in a list such as "orders".
func (h *history) create(list, route, body string, args ...any) string {
	h.t.Helper()
	id := h.change(ok, route, body, args...)
	h.readable("/v1/" + list + "/" + id)
	if list == "products" || list == "coupons" {
		h.readable("/v1/"+list+"/"+id+"/ledger", "/v1/"+list+"/"+id+"/ledger?after=1&limit=3")
	}
	return id
}

func (h *history) readable(paths ...string) {
	for _, path := range paths {
		h.paths = append(h.paths, h.named(path))
	}
}

func (h *history) named(text string) string { return strings.ReplaceAll(text, "@", h.name) }

func (h *history) products() {
	const route = "POST /v1/products"
	h.create("products", route, `{"id": "@-lamp", "name": "Lamp", "stock": 100}`)
	h.create("products", route, `{"id": "@-vase", "name": "花瓶 <\"🏺\"> \\", "stock": 1000000000000, "per_user_limit": 3,
		"starts_at": "2020-01-01T08:00:00.25+08:00", "ends_at": "2999-01-01T00:00:00Z"}`)
	h.create("products", route, `{"id": "@-LAMP", "name": "None left", "stock": 0}`)
	h.create("products", route, `{"id": "@-draft", "name": "Draft", "stock": 1, "published": false}`)
	h.create("products", route, `{"id": "@-early", "name": "Early", "stock": 1, "starts_at": "2999-01-01T00:00:00Z"}`)
	h.create("products", route, `{"id": "@-late", "name": "Late", "stock": 1, "per_user_limit": 1, "starts_at": "2020-01-01T00:00:00Z"}`)
	h.change("already_exists", route, `{"id": "@-lamp", "name": "Lamp", "stock": 1}`)

	h.change(ok, "PATCH /v1/products/@-late", `{"name": "Over", "published": true, "per_user_limit": null, "starts_at": null, "ends_at": "2021-01-01T00:00:00Z"}`)
	h.change("invalid", "PATCH /v1/products/@-early", `{"ends_at": "2021-01-01T00:00:00Z"}`)
	h.change("not_found", "PATCH /v1/products/@-none", `{"name": "None"}`)

	const adjust = "POST /v1/products/@-lamp/adjustments"
	h.change(ok, adjust, `{"set": 50, "expected_version": 1, "reason": "stocktake"}`)
	h.change(ok, adjust, `{"delta": 7}`)
	h.change(ok, adjust, `{"delta": -2, "reason": "broken"}`)
	h.change("version_conflict", adjust, `{"set": 1, "expected_version": 1}`)
	h.change("insufficient_stock", adjust, `{"delta": -1000}`)
	h.readable("/v1/products?limit=2", "/v1/products?prefix=@-l", "/v1/products?id=@-lamp&id=@-vase")
}

const (
	order   = "POST /v1/orders"
	oneLamp = `"items": [{"product_id": "@-lamp", "quantity": 1}]`
	oneVase = `"items": [{"product_id": "@-vase", "quantity": 1}]`
)

func (h *history) orders() {
	hold := func(seconds int) string {
		return h.create("orders", order, `{%s, "user_id": "@-bob", "hold_seconds": %d}`, oneLamp, seconds)
	}
	act := func(want, id, action, body string) { h.t.Helper(); h.change(want, order+"/"+id+"/"+action, "%s", body) }

	expired := hold(1)
	h.create("orders", order, `{%s}`, oneLamp)
	h.sale = h.create("orders", order, `{"user_id": "@-ann", "reference": "@-1",
		"items": [{"product_id": "@-vase", "quantity": 3}, {"product_id": "@-lamp", "quantity": 2}, {"product_id": "@-lamp", "quantity": 2}]}`)
	act(ok, h.sale, "returns", `{`+oneLamp+`, "restock": true}`)
	act(ok, h.sale, "returns", `{`+oneLamp+`}`)
	act("invalid_state", h.sale, "cancel", ``)

	paid := hold(3000)
	act(ok, paid, "confirm", ``)
	act(ok, paid, "confirm", `{}`)
	act(ok, hold(3000), "cancel", ``)
	act(ok, h.create("orders", order, `{%s}`, oneLamp), "cancel", `{"allow_confirmed": true}`)
	h.hold = h.create("orders", order, `{%s, "user_id": "@-bob", "hold_seconds": 3000, "replaces": %q}`, oneVase, hold(3000))
	act(ok, h.hold, "extend", `{"hold_seconds": 3300}`)
	act("not_found", "none", "confirm", ``)

	for product, code := range map[string]string{"none": "not_found", "draft": "not_published", "early": "not_started", "late": "ended", "LAMP": "sold_out"} {
		h.change(code, order, `{"items": [{"product_id": "@-lamp", "quantity": 1}, {"product_id": "@-%s", "quantity": 1}]}`, product)
	}
	h.change("limit_reached", order, `{%s, "user_id": "@-ann"}`, oneVase)
	h.change("invalid", order, `{%s}`, oneVase)

	h.awaitExpiry(expired)
	act("hold_expired", expired, "confirm", ``)
	h.readable("/v1/orders?limit=4", "/v1/orders?user_id=@-bob", "/v1/orders?reference=@-1", "/v1/orders?product_id=@-vase",
		"/v1/orders?product_id=@-lamp&status=confirmed")
	for _, status := range []string{"held", "confirmed", "cancelled", "expired"} {
		h.readable("/v1/orders?status=" + status)
	}
}

func (h *history) awaitExpiry(id string) {
	must.Await(h.t, "the hold "+id+" to expire", func() bool {
		order, err := h.client.Order(h.t.Context(), id)
		must.OK(h.t, err)
		return order.Status == "expired"
	})
}

func (h *history) coupons() {
	h.create("coupons", "POST /v1/coupons", `{"id": "@-spring", "name": "Spring", "stock": 10, "per_user_limit": 1, "category": "home"}`)
	h.change(ok, "PATCH /v1/coupons/@-spring", `{"per_user_limit": 5, "category": "garden", "ends_at": "2999-01-01T00:00:00Z"}`)
	h.change(ok, "POST /v1/coupons/@-spring/adjustments", `{"delta": 5, "reason": "popular"}`)

	const route, ann = "POST /v1/coupons/@-spring/claims", `{"user_id": "@-ann"}`
	claim := func() string { return h.create("claims", route, ann) }
	h.claim = h.create("claims", route, `{"user_id": "@-ann", "category": "garden"}`)
	spent := claim()
	h.change(ok, "POST /v1/claims/"+spent+"/redeem", ann)
	h.change("claim_unavailable", "POST /v1/claims/"+spent+"/redeem", ann)

	const withClaim = `{` + oneLamp + `, "user_id": "@-ann", "claim_id": %q%s}`
	h.change("claim_unavailable", order, withClaim, spent, "")
	h.create("orders", order, withClaim, claim(), "")
	h.create("orders", order, withClaim, claim(), `, "hold_seconds": 3000`)
	h.change(ok, order+"/"+h.create("orders", order, withClaim, claim(), `, "hold_seconds": 3000`)+"/cancel", ``)
	h.change("limit_reached", route, ann)

	h.readable("/v1/coupons", "/v1/claims?limit=2", "/v1/claims?user_id=@-ann", "/v1/claims?coupon_id=@-spring")
	for _, status := range []string{"claimed", "held", "redeemed"} {
		h.readable("/v1/claims?status=" + status)
	}
}

func (h *history) calendars() {
	h.create("calendars", "POST /v1/calendars", `{"id": "@-desk", "time_zone": "Asia/Shanghai", "lead_days": 3, "max_pending_per_user": 2, "review_stages": 2,
		"slots": [{"id": "early", "start": "09:00", "end": "12:00", "capacity": 20}, {"id": "late", "start": "12:00", "end": "24:00", "capacity": 1}]}`)
	h.change(ok, "PATCH /v1/calendars/@-desk", `{"horizon_days": 30}`)

	h.create("calendars", "POST /v1/calendars", `{"id": "@-hall", "time_zone": "UTC", "max_pending_per_user": 1,
		"slots": [{"id": "early", "start": "09:00", "end": "12:00", "capacity": 1}]}`)
	h.create("bookings", "POST /v1/calendars/@-hall/bookings", `{"user_id": "@-ann", "date": %q, "slot_id": "early"}`, h.day)
	h.change(ok, "PATCH /v1/calendars/@-hall", `{"time_zone": "Europe/Berlin", "lead_days": 1, "closed_weekdays": ["saturday", "sunday"], "open_in_lieu": true,
		"max_pending_per_user": null, "review_stages": 1, "slots": [{"id": "early", "start": "08:00", "end": "12:00", "capacity": 2}]}`)
	year := h.day[:4]
	h.change(ok, "PUT /v1/calendars/@-hall/holidays/"+year, `{"year": %s, "papers": [%s0],
		"days": [{"name": "节日", "date": %q, "isOffDay": true, "note": 1}, {"name": "In lieu", "date": %q, "isOffDay": false}]}`,
		year, strings.Repeat("0,", 100_000), h.day, inDays(8)) // what is not read has no limit but the body's
	h.change("closed", "POST /v1/calendars/@-hall/bookings", `{"user_id": "@-bob", "date": %q, "slot_id": "early"}`, h.day)

	h.readable("/v1/calendars", "/v1/calendars/@-desk/slots?date="+h.day, "/v1/calendars/@-hall/slots?date="+h.day, "/v1/calendars/@-hall/slots?date="+inDays(8))
}

const book = "POST /v1/calendars/@-desk/bookings"

// place returns the body of a booking, with any further members.
func place(user, day, slot string, more ...string) string {
	members := append([]string{fmt.Sprintf(`"user_id": "@-%s", "date": %q, "slot_id": %q`, user, day, slot)}, more...)
	return "{" + strings.Join(members, ", ") + "}"
}

func (h *history) review(want, booking string, stage int, decision string) {
	h.t.Helper()
	h.change(want, "POST /v1/bookings/"+booking+"/reviews", `{"stage": %d, "decision": %q, "reviewer": "desk", "reason": "checked"}`, stage, decision)
}

func (h *history) bookings() {
	early := func(user string, more ...string) string {
		return h.create("bookings", book, "%s", place(user, h.day, "early", more...))
	}
	h.booking = early("ann", `"unique_key": " car-1 "`, `"details": {"plate": "沪A<1>", "seats": [1, 2.50, null], "serial": 12345678901234567890}`)
	h.review(ok, h.booking, 1, "approve")
	h.review("invalid_state", h.booking, 1, "approve")
	early("ann", `"details": {}`)

	approved := h.create("bookings", book, "%s", place("bob", h.day, "late", `"unique_key": "car-2"`, `"details": "text"`))
	h.review(ok, approved, 1, "approve")
	h.review(ok, approved, 2, "approve")
	h.review(ok, early("bob", `"unique_key": "car-3"`), 1, "reject")
	h.change(ok, "POST /v1/bookings/"+early("bob", `"unique_key": "car-3"`)+"/cancel", ``)

	early("cat", `"details": [`+strings.Repeat("0,", 8<<10-2)+`0]`) // the most values that fit in 16 KiB

	h.refusedBookings()
	h.change("too_soon", book, "%s", place("dan", inDays(1), "early"))
	h.change("too_far", book, "%s", place("dan", inDays(60), "early"))

	h.readable("/v1/bookings?limit=3", "/v1/bookings?user_id=@-bob", "/v1/bookings?calendar_id=@-desk&date="+h.day)
	for _, status := range []string{"pending", "approved", "rejected", "cancelled"} {
		h.readable("/v1/bookings?status="+status, "/v1/bookings?calendar_id=@-desk&status="+status)
	}
}

func (h *history) refusedBookings() {
	h.change("sold_out", book, "%s", place("dan", h.day, "late"))
	h.change("limit_reached", book, "%s", place("ann", h.day, "early"))
	h.change("duplicate_key", book, "%s", place("dan", h.day, "early", `"unique_key": "CAR-1"`))
}

// resume goes on from where the history stopped. The limits that its records had
// reached must still hold, and what it left unfinished must finish.
func (h *history) resume(c caller) {
	h.caller = c
	h.change("limit_reached", order, `{%s, "user_id": "@-ann"}`, oneVase)
	h.change("limit_reached", "POST /v1/coupons/@-spring/claims", `{"user_id": "@-ann"}`)
	h.refusedBookings()

	h.change(ok, order+"/"+h.hold+"/confirm", ``)
	h.change(ok, order+"/"+h.sale+"/returns", `{%s, "restock": true}`, oneVase)
	h.create("orders", order, `{%s, "user_id": "@-ann", "claim_id": %q}`, oneVase, h.claim)
	h.change("limit_reached", order, `{%s, "user_id": "@-ann"}`, oneVase)
	h.review(ok, h.booking, 2, "approve")
	h.create("bookings", book, "%s", place("ann", h.day, "early", `"unique_key": "car-3"`))
	h.change(ok, "PATCH /v1/calendars/@-hall", `{"horizon_days": 60}`)
}

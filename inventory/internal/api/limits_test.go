package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

func TestALoweredLimitComesBetweenNoKeyAndItsAnswer(t *testing.T) {
	s := newShop(t)
	hold := func(key string, units int) response {
		return s.do("POST /v1/orders", fmt.Sprintf(`{"items":[{"product_id":"a","quantity":%d}],"hold_seconds":1800}`, units), "Idempotency-Key", key)
	}
	held, refused := hold("held", 1).want(201), hold("refused", 99).want(409)

	s.HoldMax = time.Minute
	s.restart()
	hold("held", 1).want(201, held.Body.String()).wantHeader("Idempotent-Replayed", "true")
	hold("refused", 99).want(409, refused.Body.String()).wantHeader("Idempotent-Replayed", "true")
	hold("held", 2).want(422, "idempotency_mismatch")
	hold("new", 1).want(422, "body.hold_seconds").wantHeader("Idempotent-Replayed", "")

	s.HoldMax = time.Hour
	s.restart()
	hold("new", 1).want(201).wantHeader("Idempotent-Replayed", "")
}

func TestDetailsThatOtherProgramsCannotReadAreRefusedButStillReplay(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/calendars", `{"id":"k","time_zone":"UTC","slots":[{"id":"am","start":"09:00","end":"12:00","capacity":9}]}`).want(201)
	date := stock.DateOf(time.Now().AddDate(0, 0, 7))
	book := func(details string, headers ...string) response {
		return s.do("POST /v1/calendars/k/bookings", fmt.Sprintf(`{"user_id":"u","date":%q,"slot_id":"am","details":%s}`, date, details), headers...)
	}
	nested := func(depth int) string {
		return strings.Repeat("[", depth-1) + `{"a":"[["}` + strings.Repeat("]", depth-1)
	}
	book(nested(32)).want(201, nested(32))
	book(nested(33)).want(422, "body.details", "more than 32 deep")

	// As the first release took it, which had no such limit.
	old, err := format.NewRequest("\nold", "book", stock.Book{ID: "deep", CalendarID: "k", UserID: "u", Date: date, SlotID: "am", Details: []byte(nested(1500))})
	if err == nil {
		_, err = s.Engine.Submit(t.Context(), old)
	}
	must.OK(t, err)
	book(nested(1500), "Idempotency-Key", "old").want(201, `"id":"deep"`).wantHeader("Idempotent-Replayed", "true")
}

func TestTheAuditChecksOneResourceOrAPage(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/products", `{"id":"b/1","name":"Lid","stock":1}`).want(201)
	s.damage("UPDATE resources SET stock = 7 WHERE name = 'product/b/1'")

	s.do("GET /v1/audit?resource=product/a", "").want(200, `{"ok":true,"violations":[]}`)
	s.do("GET /v1/audit?resource=product/b/1", "").want(200, `"ok":false`, "ledger_mismatch")
	next := s.do("GET /v1/audit?limit=1", "").want(200, `"ok":true`).field("next_cursor")
	must.Omit(t, "the last page", s.do("GET /v1/audit?cursor="+next, "").want(200, `"ok":false`).Body.String(), "next_cursor")
	s.do("GET /v1/audit?resource=coupon/a", "").want(404, `coupon \"a\"`)
	s.do("GET /v1/audit?resource=a", "").want(422, "product/42")
	s.do("GET /v1/audit?resource=product/a&limit=1", "").want(422, "query.resource")
}

func TestAnUnreadableProductSaysSoAndIsLeftOutOfLists(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/products", `{"id":"b","name":"Lid","stock":1}`).want(201)
	s.damage("UPDATE resources SET settings = '{' WHERE name = 'product/a'")
	s.do("GET /v1/products/a", "").want(503, "cannot be read")
	s.do("POST /v1/orders", order("1"), "Idempotency-Key", "k").want(503, "cannot be read")
	s.do("GET /v1/products", "").want(200, `{"products":[{"id":"b"`)
	s.do("GET /v1/audit", "").want(200, `"resource":"product/a","rule":"unreadable"`)

	s.damage(`UPDATE resources SET settings = '{"published":true}' WHERE name = 'product/a'`)
	s.do("POST /v1/orders", order("1"), "Idempotency-Key", "k").want(201)
}

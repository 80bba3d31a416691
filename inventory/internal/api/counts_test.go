package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

// moment returns a time that is after all that has happened, and before all that will.
func moment() string {
	const grain = 3 * time.Millisecond // the database's clock has milliseconds, and may round them
	time.Sleep(grain)
	defer time.Sleep(grain)
	return time.Now().Format(time.RFC3339Nano)
}

func (s *shop) adjust(asOf, line string) response {
	return s.do("POST /v1/adjustments", fmt.Sprintf(`{"as_of":%q,"lines":[{"product_id":"a",%s}]}`, asOf, line)).want(201)
}

func (s *shop) order(quantity int, more string) response {
	return s.do("POST /v1/orders", fmt.Sprintf(`{"user_id":"ann","items":[{"product_id":"a","quantity":%d}]%s}`, quantity, more))
}

func (s *shop) hold(quantity int) (id string) {
	return s.order(quantity, `,"hold_seconds":600`).want(201).field("id")
}

func (s *shop) has(stock, held, sold, shortfall int) {
	s.t.Helper()
	s.do("GET /v1/products/a", "").want(200, fmt.Sprintf(`"stock":%d,"held":%d,"sold":%d,"shortfall":%d,`, stock, held, sold, shortfall))
	s.do("GET /v1/audit", "").want(200, `"ok":true`)
}

func TestCountTakesOffAHoldThatWasConfirmedSince(t *testing.T) {
	s := newShop(t)
	held, counted := s.hold(4), moment()
	s.do("POST /v1/orders/"+held+"/confirm", "").want(200)
	s.adjust(counted, `"on_hand":10`).want(201, `{"lines":[{"product_id":"a","stock":6,"held":0,"shortfall":0,"version":3}]}`)
}

func TestCountKeepsADeliveryThatCameSince(t *testing.T) {
	s := newShop(t)
	counted := moment()
	s.order(3, "").want(201)
	s.do("POST /v1/products/a/adjustments", `{"delta":20}`).want(201)
	s.adjust(counted, `"on_hand":10`)
	s.has(27, 0, 3, 0)
}

func TestShortfallIsPaidBeforeAnythingIsSold(t *testing.T) {
	s := newShop(t)
	held := s.hold(8)
	s.adjust(moment(), `"on_hand":5`).want(201, `"stock":0,"held":8,"shortfall":3`)
	s.order(1, "").want(409, "sold_out")
	s.order(9, `,"replaces":"`+held+`"`).want(409, "sold_out")
	s.adjust(moment(), `"delta":-1`).want(201, `{"product_id":"a","code":"insufficient_stock"}`)

	held = s.order(7, `,"hold_seconds":600,"replaces":"`+held+`"`).want(201).field("id")
	s.has(0, 7, 0, 2)
	s.do("POST /v1/products/a/adjustments", `{"delta":1}`).want(201)
	s.do("POST /v1/orders/"+held+"/confirm", "").want(200)
	s.has(0, 0, 7, 1)
	s.do("POST /v1/orders/"+held+"/cancel", `{"allow_confirmed":true}`).want(200)
	s.has(6, 0, 0, 0)
	s.do("GET /v1/products/a/ledger?after=6", "").want(200, `"change":{"stock":6,"held":0,"sold":-7,"shortfall":-1}`)
}

func TestSetIsACountThatClearsAShortfall(t *testing.T) {
	s := newShop(t)
	s.hold(8)
	s.adjust(moment(), `"on_hand":5`)
	before := moment()
	s.do("POST /v1/products/a/adjustments", `{"set":0,"expected_version":3}`).want(201)
	s.has(0, 8, 0, 0)
	s.adjust(before, `"on_hand":50`).want(201, "stale_count")
	s.adjust(moment(), `"on_hand":50,"as_of_version":3`).want(201, "stale_count")
	s.adjust(before, `"on_hand":50,"as_of_version":4`).want(201, `"stock":42`)
}

func TestOlderCountIsStaleAndTheSameOneChangesNothing(t *testing.T) {
	s := newShop(t)
	yesterday, today := moment(), moment()
	feed := s.follow()
	s.adjust(today, `"on_hand":10`).want(201, `"stock":10,"held":0,"shortfall":0,"version":1`) // which still has a point
	for _, line := range []string{`"on_hand":4`, `"delta":4`} {
		s.adjust(yesterday, line).want(201, `{"product_id":"a","code":"stale_count"}`)
	}
	feed.hears()

	s.adjust(today, `"on_hand":7`)
	s.adjust(today, `"delta":5`)
	s.order(2, "").want(201)
	feed = s.follow()
	s.adjust(today, `"on_hand":7`)
	feed.hears()
	s.has(10, 0, 2, 0)
}

func TestLinesAreRefusedAloneUnlessTheRequestIsAtomic(t *testing.T) {
	s := newShop(t)
	feed := s.follow()
	const lines = `"lines":[{"product_id":"a","delta":5},{"product_id":"b","delta":1},{"product_id":"a","delta":-16}]`
	const refused = `{"product_id":"b","code":"not_found"},{"product_id":"a","code":"insufficient_stock"}]`
	for range 2 {
		s.do("POST /v1/adjustments", `{"atomic":true,`+lines+`}`, "Idempotency-Key", "k").
			want(409, `"code":"not_found"`, `"lines":[{"product_id":"a","stock":10,"held":0,"shortfall":0,"version":1},`+refused)
	}
	feed.hears()
	s.has(10, 0, 0, 0)
	for range 2 {
		s.do("POST /v1/adjustments", `{"reason":"lorry",`+lines+`}`, "Idempotency-Key", "k2").
			want(201, `"lines":[{"product_id":"a","stock":15,"held":0,"shortfall":0,"version":2},`+refused)
	}
	feed.hears("product.adjusted a {reason:lorry," + counts("a", 15, 0, 0, 2))
}

func TestBadAdjustmentsNameTheCause(t *testing.T) {
	s := newShop(t)
	in := func(d time.Duration) string { return time.Now().Add(d).Format(time.RFC3339) }
	for _, bad := range []struct{ body, cause string }{
		{`{"lines":[]}`, "body.lines"},
		{`{"lines":[{"product_id":"a"}]}`, "either delta or on_hand"},
		{`{"lines":[{"product_id":"a","delta":1,"on_hand":1}]}`, "either delta or on_hand"},
		{`{"lines":[{"product_id":"a","on_hand":1}]}`, "needs as_of"},
		{`{"lines":[{"product_id":"a","on_hand":-1,"as_of_version":1}]}`, "body.lines[0].on_hand"},
		{`{"lines":[{"product_id":"a","delta":1,"as_of_version":1}]}`, "only for on_hand"},
		{`{"lines":[{"product_id":"a","on_hand":1,"as_of_version":2}]}`, "body.lines[0].as_of_version"},
	} {
		s.do("POST /v1/adjustments", bad.body).want(422, bad.cause)
	}
	const line = `{"product_id":"a","delta":1}`
	s.do("POST /v1/adjustments", `{"lines":[`+line+strings.Repeat(","+line, 1000)+`]}`).want(422, "1000")
	s.do("POST /v1/adjustments", `{"lines":[`+line+`],"as_of":"`+in(time.Hour)+`"}`).want(422, "body.as_of")
	s.has(10, 0, 0, 0)

	// A time that is only a little ahead means now, so it does not make the next count stale.
	s.adjust(in(50*time.Second), `"on_hand":3`).want(201, `"stock":3`)
	must.Omit(t, "the next count", s.adjust(moment(), `"on_hand":4`).Body.String(), "stale_count")
}

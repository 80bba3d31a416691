package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

type event struct {
	SpecVersion, ID, Source, Type, Subject, Cursor string
	Time                                           time.Time
	Data                                           json.RawMessage
}

type eventPage struct {
	Events []event
	Next   string `json:"next_cursor"`
}

func (r response) events() (page eventPage) {
	r.t.Helper()
	must.OK(r.t, json.Unmarshal(r.want(200).Body.Bytes(), &page))
	return page
}

// A follower checks what each request adds to the feed.
type follower struct {
	*shop
	cursor string
}

func (s *shop) follow() *follower {
	return &follower{s, s.do("GET /v1/events?after=latest", "").events().Next}
}

// hears checks the new events, each as its type, subject and data.
func (f *follower) hears(want ...string) {
	f.t.Helper()
	page := f.do("GET /v1/events?after="+f.cursor, "").events()
	var got []string
	for _, e := range page.Events {
		got = append(got, fmt.Sprint(e.Type, " ", e.Subject, " ", strings.ReplaceAll(string(e.Data), `"`, "")))
	}
	must.Match(f.t, "the new events", got, want)
	f.cursor = page.Next
}

func counts(id string, stock, held, sold, version int) string {
	return fmt.Sprintf("counts:[{id:%s,stock:%d,held:%d,sold:%d,shortfall:0,version:%d}]}", id, stock, held, sold, version)
}

func TestEveryChangeToAnOrderHasOneEventAndNothingElseHas(t *testing.T) {
	f := newShop(t).follow()
	const basket = `{"user_id":"ann","reference":"r1","hold_seconds":60,"items":[{"product_id":"a","quantity":2}]}`
	id := f.do("POST /v1/orders", basket, "Idempotency-Key", "k").want(201).field("id")
	order := func(what, status string, returned int) string {
		return fmt.Sprintf("order.%s %s {reference:r1,status:%s,items:[{product_id:a,quantity:2,returned:%d}],", what, id, status, returned)
	}
	f.hears(order("held", "held", 0) + counts("a", 8, 2, 0, 2))
	f.do("POST /v1/orders/"+id+"/extend", `{"hold_seconds":600}`).want(200)
	f.hears(order("extended", "held", 0) + counts("a", 8, 2, 0, 2))
	f.do("POST /v1/orders/"+id+"/confirm", "").want(200)
	f.hears(order("confirmed", "confirmed", 0) + counts("a", 8, 0, 2, 3))

	f.do("POST /v1/orders", basket, "Idempotency-Key", "k").want(201)
	f.do("POST /v1/orders/"+id+"/confirm", "").want(200)
	f.do("POST /v1/orders", `{"items":[{"product_id":"a","quantity":99}]}`).want(409)
	f.do("PATCH /v1/products/a", `{"name":"Kettle"}`).want(200)
	f.hears()

	f.do("POST /v1/orders/"+id+"/returns", `{"items":[{"product_id":"a","quantity":1}],"restock":false}`).want(200)
	f.hears(order("returned", "confirmed", 1) + counts("a", 8, 0, 2, 3))
	f.do("POST /v1/orders/"+id+"/cancel", `{"allow_confirmed":true}`).want(200)
	f.hears(order("cancelled", "cancelled", 1) + counts("a", 9, 0, 1, 4))

	f.do("PATCH /v1/products/a", `{"name":"Pot"}`).want(200)
	f.do("POST /v1/products/a/adjustments", `{"delta":3,"reason":"lorry"}`).want(201)
	f.hears("product.edited a {"+counts("a", 9, 0, 1, 5), "product.adjusted a {reason:lorry,"+counts("a", 12, 0, 1, 6))
}

func TestClaimHasItsOwnEventsAsItsOrdersComeAndGo(t *testing.T) {
	f := newShop(t).follow()
	f.do("POST /v1/coupons", `{"id":"c","name":"Spring","stock":5,"per_user_limit":1}`).want(201)
	id := f.do("POST /v1/coupons/c/claims", `{"user_id":"ann"}`).want(201).field("id")
	claim := func(what, status string) string {
		return fmt.Sprintf("claim.%s %s {coupon_id:c,status:%s,%s", what, id, status, counts("c", 4, 0, 1, 2))
	}
	f.hears("coupon.created c {"+counts("c", 5, 0, 0, 1), claim("claimed", "claimed"))

	hold := func(quantity int, more string) string {
		return f.do("POST /v1/orders", fmt.Sprintf(`{"user_id":"ann","claim_id":%q,"hold_seconds":60,"items":[{"product_id":"a","quantity":%d}]%s}`, id, quantity, more)).want(201).field("id")
	}
	order := func(status, id string, quantity int) string {
		return fmt.Sprintf("order.%[1]s %s {status:%[1]s,items:[{product_id:a,quantity:%[3]d,returned:0}],", status, id, quantity)
	}
	first := hold(1, "")
	f.hears(order("held", first, 1)+counts("a", 9, 1, 0, 2), claim("held", "held"))
	second := hold(3, `,"replaces":"`+first+`"`)
	f.hears(order("cancelled", first, 1)+counts("a", 7, 3, 0, 3), order("held", second, 3)+counts("a", 7, 3, 0, 3), claim("held", "held"))
	f.do("POST /v1/orders/"+second+"/cancel", "").want(200)
	f.hears(order("cancelled", second, 3)+counts("a", 10, 0, 0, 4), claim("released", "claimed"))
	f.do("POST /v1/claims/"+id+"/redeem", `{"user_id":"ann"}`).want(200)
	f.hears(claim("redeemed", "redeemed"))
}

func TestBookingsEventsSayNothingOfItsUser(t *testing.T) {
	f := newShop(t).follow()
	f.do("POST /v1/calendars", `{"id":"k","time_zone":"UTC","review_stages":2,"horizon_days":30,"slots":[{"id":"am","start":"09:00","end":"10:00","capacity":1}]}`).want(201)
	f.do("PATCH /v1/calendars/k", `{"horizon_days":40}`).want(200)
	f.hears("calendar.created k {}", "calendar.edited k {}")

	date := time.Now().AddDate(0, 0, 7).Format(time.DateOnly)
	id := f.do("POST /v1/calendars/k/bookings", `{"user_id":"ann","date":"`+date+`","slot_id":"am","unique_key":"AB1","details":{"phone":1}}`).want(201).field("id")
	f.do("POST /v1/bookings/"+id+"/reviews", `{"stage":1,"decision":"approve","reviewer":"bob"}`).want(200)
	for range 2 {
		f.do("POST /v1/bookings/"+id+"/cancel", "").want(200)
	}
	booking := func(what, status string) string {
		return fmt.Sprintf("booking.%s %s {calendar_id:k,date:%s,slot_id:am,status:%s}", what, id, date, status)
	}
	f.hears(booking("created", "pending"), booking("reviewed", "pending"), booking("cancelled", "cancelled"))
}

func TestFeedPagesFiltersAndResumesAfterAnyEvent(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/coupons", `{"id":"c","name":"Spring","stock":5,"per_user_limit":1}`).want(201)
	s.do("POST /v1/orders", `{"items":[{"product_id":"a","quantity":1}]}`).want(201)
	s.do("PATCH /v1/products/a", `{"name":"Pot"}`).want(200)
	all := s.do("GET /v1/events", "").events()
	if e := all.Events[0]; e.SpecVersion != "1.0" || e.ID == all.Events[1].ID || !strings.HasPrefix(e.Source, "urn:") || time.Since(e.Time) > time.Hour {
		t.Errorf("the first event is %+v", e)
	}
	end := all.Events[3].Cursor
	for query, want := range map[string]eventPage{
		"limit=2":                                  {all.Events[:2], all.Events[1].Cursor},
		"after=" + all.Events[0].Cursor:            {all.Events[1:], end},
		"after=" + end:                             {[]event{}, end},
		"after=latest":                             {[]event{}, end},
		"type=order.confirmed":                     {all.Events[2:3], end},
		"type=product.*&limit=1":                   {all.Events[:1], all.Events[0].Cursor},
		"type=order.*,coupon.*":                    {all.Events[1:3], end},
		"type=order.confirmed&type=product.edited": {all.Events[2:], end},
		"type=booking.*":                           {[]event{}, end},
	} {
		must.Match(t, query, s.do("GET /v1/events?"+query, "").events(), want)
	}

	for _, cursor := range []string{"x", "0-0000000000000000", "9" + end, end + "0", "2-0000000000000001", "-" + end} {
		s.do("GET /v1/events?wait_ms=60000&after="+cursor, "").want(410, `"code":"cursor_expired"`)
	}
	for query, cause := range map[string]string{
		"type=order.paid": "order.paid", "type=order": "family", "limit=0": "query.limit", "wait_ms=300001": "300000", "after=a&after=b": "query.after",
	} {
		s.do("GET /v1/events?"+query, "").want(422, cause)
	}
}

func TestWaitOutlastsTheRequestTimeoutAndEndsWithAnEventOrTheReplica(t *testing.T) {
	s := newShop(t)
	closing, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	s.Closing, s.MaxRequests = closing, 1
	s.restart()
	wait := func(query string) <-chan response {
		after, answered := s.follow().cursor, make(chan response, 1)
		go func() { answered <- s.do("GET /v1/events?after="+after+"&"+query, "") }()
		return answered
	}

	edits, bookings := wait("wait_ms=300000&type=product.edited"), wait("wait_ms=300000&type=booking.*")
	s.do("POST /v1/orders", `{"items":[{"product_id":"a","quantity":1}]}`).want(201) // which has the one place
	s.do("PATCH /v1/products/a", `{"name":"Pot"}`).want(200)
	must.Equal(t, "what the reader heard", (<-edits).events().Events[0].Type, "product.edited")
	shutDown()
	must.Empty(t, "the events at shutdown", (<-bookings).events().Events)

	s.Closing, s.Timeout = t.Context(), time.Second
	s.restart()
	start := time.Now()
	must.Empty(t, "the events of a quiet shop", (<-wait("wait_ms=1500")).events().Events)
	must.Equal(t, "it waited", time.Since(start) >= 1500*time.Millisecond, true)
}

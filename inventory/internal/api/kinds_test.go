package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func TestHoldConfirmReturnAndCancel(t *testing.T) {
	s := newShop(t)
	counts := func(want string) { t.Helper(); s.do("GET /v1/products/a", "").want(200, want) }
	const basket = `"items":[{"product_id":"a","quantity":%d}],"user_id":"u"`
	first := s.do("POST /v1/orders", fmt.Sprintf(`{`+basket+`,"hold_seconds":600}`, 8)).want(201, `"status":"held"`, "expires_at").field("id")
	counts(`"stock":2,"held":8,"sold":0,"shortfall":0,"version":2`)
	s.do("POST /v1/orders", fmt.Sprintf(`{`+basket+`,"replaces":%q}`, 11, first)).want(409, `"available":10`)
	placed := s.do("POST /v1/orders", fmt.Sprintf(`{`+basket+`,"replaces":%q,"hold_seconds":60}`, 9, first)).want(201)
	counts(`"stock":1,"held":9,"sold":0,"shortfall":0,"version":3`)
	s.do("POST /v1/orders/"+first+"/confirm", "").want(409, "invalid_state", "cancelled")
	s.do("GET /v1/orders?status=held&product_id=a", "").want(200, `{"orders":[`+strings.TrimSpace(placed.Body.String())+`]}`)

	path := "POST /v1/orders/" + placed.field("id")
	created, err := time.Parse(time.RFC3339, placed.field("created_at"))
	must.OK(t, err)
	s.do(path+"/extend", `{"hold_seconds":99999}`).want(200, created.Add(time.Hour).Format(time.RFC3339Nano))
	s.do(path+"/returns", order("1")).want(409, "invalid_state")
	s.do(path+"/confirm", "").want(200, `"status":"confirmed"`)
	s.do(path+"/confirm", "{}").want(200, `"status":"confirmed"`)
	s.do(path+"/cancel", "").want(409, "invalid_state", "allow_confirmed")
	s.do(path+"/returns", order("2")).want(200, `"returned":2`)
	s.do(path+"/returns", `{"items":[{"product_id":"a","quantity":3}],"restock":true}`).want(200, `"returned":5,"restocked":3`)
	s.do(path+"/returns", order("5")).want(409, "invalid_state")
	counts(`"stock":4,"held":0,"sold":6`)
	s.do(path+"/cancel", `{"allow_confirmed":true}`).want(200, `"status":"cancelled"`)
	counts(`"stock":8,"held":0,"sold":2`)

	s.do("POST /v1/orders/nothing/cancel", "", "Idempotency-Key", "k").want(404, "no order")
	s.do("POST /v1/orders/nothing/cancel", "", "Idempotency-Key", "k").want(404).wantHeader("Idempotent-Replayed", "true")
	s.do("POST /v1/orders", fmt.Sprintf(`{`+basket+`,"hold_seconds":3601}`, 1)).want(422, "body.hold_seconds", "3600")
	s.do("GET /v1/audit", "").want(200, `"ok":true`)
}

func TestSettingsTakeEffectAtOnceAndNullClearsThem(t *testing.T) {
	s := newShop(t)
	const buy = `{"items":[{"product_id":"a","quantity":1}],"user_id":"u"}`
	s.do("POST /v1/orders", buy).want(201)
	for _, c := range []struct{ set, code, clear string }{
		{`{"published":false}`, "not_published", `{"published":true}`},
		{`{"starts_at":"2999-01-01T08:00:00+08:00"}`, "not_started", `{"starts_at":null}`},
		{`{"ends_at":"2001-01-01T00:00:00Z"}`, "ended", `{"ends_at":null}`},
		{`{"per_user_limit":1}`, "limit_reached", `{"per_user_limit":null}`},
	} {
		s.do("PATCH /v1/products/a", c.set).want(200)
		s.do("PATCH /v1/products/a", `{"name":"`+c.code+`"}`).want(200)
		s.do("POST /v1/orders", buy).want(409, `"code":"`+c.code+`"`)
		s.do("PATCH /v1/products/a", c.clear).want(200)
		s.do("POST /v1/orders", buy).want(201)
	}
	s.do("PATCH /v1/products/a", `{"per_user_limit":9}`).want(200)
	s.do("POST /v1/orders", order("1")).want(422, "body.user_id")
	for body, cause := range map[string]string{
		`{"starts_at":"2030-01-01T00:00:00Z","ends_at":"2030-01-01T00:00:00Z"}`: "body.ends_at",
		`{"starts_at":"2030-01-01"}`:              "body.starts_at",
		`{"ends_at":"9999-12-31T23:59:59-08:00"}`: "ends_at",
		`{"per_user_limit":0}`:                    "body.per_user_limit",
		`{"category":"x"}`:                        "body.category",
	} {
		s.do("PATCH /v1/products/a", body).want(422, cause)
	}
}

func TestClaimFollowsItsOrder(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/coupons", `{"id":"a","name":"x","stock":2}`).want(422, "per_user_limit")
	s.do("POST /v1/coupons", `{"id":"a","name":"x","stock":2,"per_user_limit":1,"category":"food"}`).want(201)
	s.do("PATCH /v1/coupons/a", `{"category":" food"}`).want(422, "body.category")
	s.do("GET /v1/coupons", "").want(200, `{"coupons":[{"id":"a","name":"x"`, `"}]}`)
	s.do("POST /v1/coupons/a/claims", `{"user_id":"u","category":"toys"}`).want(404)
	claim := s.do("POST /v1/coupons/a/claims", `{"user_id":"u","category":"food"}`).want(201, `"status":"claimed"`).field("id")
	s.do("POST /v1/coupons/a/claims", `{"user_id":"u"}`).want(409, "limit_reached")
	s.do("GET /v1/coupons/a/ledger", "").want(200, `"claim_id":"`+claim)

	spend := func(user string) string {
		return fmt.Sprintf(`{"items":[{"product_id":"a","quantity":1}],"user_id":%q,"claim_id":%q,"hold_seconds":600}`, user, claim)
	}
	s.do("POST /v1/orders", spend("thief")).want(409, "claim_unavailable")
	held := s.do("POST /v1/orders", spend("u")).want(201).field("id")
	s.do("GET /v1/claims?user_id=u", "").want(200, `"status":"held","order_id":"`+held)
	s.do("POST /v1/claims/"+claim+"/redeem", `{"user_id":"u"}`).want(409, "claim_unavailable")
	s.do("POST /v1/orders/"+held+"/cancel", "").want(200)
	s.do("POST /v1/claims/"+claim+"/redeem", `{"user_id":"u"}`).want(200, `"status":"redeemed"`)
	s.do("POST /v1/orders", spend("u")).want(409, "claim_unavailable")
	s.do("GET /v1/audit", "").want(200, `"ok":true`)
}

func TestBookingIsReviewedAndOutlivesItsDayBeingClosed(t *testing.T) {
	s := newShop(t)
	day := time.Now().AddDate(0, 0, 10)
	date := day.Format(time.DateOnly)
	slots := func(capacity int) string {
		return fmt.Sprintf(`"slots":[{"id":"am","start":"09:00","end":"12:00","capacity":%d}]`, capacity)
	}
	book := func(user, key string) response {
		return s.do("POST /v1/calendars/c/bookings", fmt.Sprintf(`{"user_id":%q,"date":%q,"slot_id":"am","unique_key":%q,"details":{"n":12345678901234567890}}`, user, date, key))
	}
	s.do("POST /v1/calendars", `{"id":"c","time_zone":"Asia/Shanghai","review_stages":2,"max_pending_per_user":1,`+slots(2)+`}`).want(201, `"horizon_days":90`)
	first := book("u", " vin1 ").want(201, `"status":"pending","unique_key":"VIN1"`).field("id")
	book("u", "vin2").want(409, "limit_reached")
	book("v", "Vin1").want(409, "duplicate_key")
	book("v", " ").want(422, "body.unique_key")
	second := book("v", "vin2").want(201).field("id")
	book("w", "vin3").want(409, "sold_out")

	review := func(id string, stage int, decision string) response {
		return s.do("POST /v1/bookings/"+id+"/reviews", fmt.Sprintf(`{"stage":%d,"decision":%q,"reviewer":"ann","reason":"why"}`, stage, decision))
	}
	review(first, 2, "approve").want(409, "invalid_state")
	review(first, 1, "approve").want(200, `"status":"pending"`)
	review(first, 2, "approve").want(200, `"status":"approved"`)
	review(second, 1, "reject").want(200, `"status":"rejected"`)
	s.do("POST /v1/bookings/"+second+"/cancel", "").want(409, "invalid_state")
	s.do("GET /v1/bookings?calendar_id=c&status=approved", "").want(200, first, `12345678901234567890`, `"reviewer":"ann","reason":"why"`)
	s.do("GET /v1/calendars/c/slots?date="+date, "").want(200, `"open":true`, `"booked":1,"remaining":1`)
	book("w", "vin2").want(201)

	s.do("PATCH /v1/calendars/c", `{`+slots(1)+`}`).want(200, `"affected_bookings":1`)
	holidays := fmt.Sprint("PUT /v1/calendars/c/holidays/", day.Year())
	file := `{"$schema":"x","year":` + fmt.Sprint(day.Year()) + `,"papers":[],"days":[%s]}`
	s.do(holidays, fmt.Sprintf(file, "")).want(422, "body.days")
	s.do(holidays, fmt.Sprintf(file, fmt.Sprintf(`{"name":"x","date":"%d-12-31","isOffDay":true}`, day.Year()-1))).want(422, "has no day in")
	s.do(holidays, "\xff\xfe{\x00}\x00").want(400, "UTF-8")
	s.do(holidays, "\uFEFF"+fmt.Sprintf(file, `{"name":"元旦","date":"`+date+`","isOffDay":true,"note":1}`)).want(200, `"affected_bookings":2`)
	s.do("GET /v1/calendars/c/slots?date="+date, "").want(200, `"open":false,"code":"closed"`, "元旦", `"booked":2,"remaining":0`)
	s.do("GET /v1/calendars/c/slots?date=2999-06-01", "").want(200, "holidays of 2999")
	s.do("GET /v1/audit", "").want(200, `"ok":true`)

	for body, cause := range map[string]string{
		`{"time_zone":"Local"}`:                                             "body.time_zone",
		`{"time_zone":"localtime"}`:                                         "body.time_zone",
		`{"time_zone":"Asia//Shanghai"}`:                                    "body.time_zone",
		`{"time_zone":"Mars/Olympus"}`:                                      "body.time_zone",
		`{"closed_weekdays":["funday"]}`:                                    "body.closed_weekdays[0]",
		`{"lead_days":91}`:                                                  "body.lead_days",
		`{"slots":[{"id":"x","start":"9:00","end":"10:00","capacity":1}]}`:  "body.slots[0].start",
		`{"slots":[{"id":"x","start":"10:00","end":"10:00","capacity":1}]}`: "body.slots[0].end",
	} {
		s.do("PATCH /v1/calendars/c", body).want(422, cause)
	}
	s.do("GET /v1/calendars/c/slots?date=2030-02-30", "").want(422, "query.date")
}

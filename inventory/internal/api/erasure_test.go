package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

const eraseAnn = `{"user_id":"ann"}`

// annBooks gives ann a booking in three days, in a new calendar k.
func annBooks(s *shop) (bookingID string) {
	s.do("POST /v1/calendars", `{"id":"k","time_zone":"UTC","slots":[{"id":"am","start":"00:00","end":"24:00","capacity":5}]}`).want(201)
	booking := fmt.Sprintf(`{"user_id":"ann","date":%q,"slot_id":"am"}`, time.Now().AddDate(0, 0, 3).Format(time.DateOnly))
	return s.do("POST /v1/calendars/k/bookings", booking).want(201).field("id")
}

func TestAnErasureWaitsForHoldsAndBookingsAndKeepsItsAnswer(t *testing.T) {
	s := newShop(t)
	const key, annBuys = "Idempotency-Key", `{"user_id":"ann","items":[{"product_id":"a","quantity":1}]`
	sale := s.do("POST /v1/orders", annBuys+`}`).want(201).field("id")
	hold := s.do("POST /v1/orders", annBuys+`,"hold_seconds":600}`).want(201).field("id")
	s.do("POST /v1/erasures", eraseAnn, key, "held").want(409, `"code":"invalid_state"`, hold)
	s.damage("UPDATE orders SET expires_ms = 1 WHERE status = 'held'; UPDATE holds SET expires_ms = 1")
	booking := annBooks(s)
	s.do("POST /v1/erasures", eraseAnn).want(409, `"code":"invalid_state"`, booking)
	s.damage("UPDATE bookings SET day = '2020-01-01'; DELETE FROM slot_counts")
	s.do("POST /v1/erasures", eraseAnn, key, "held").want(409, hold).wantHeader("Idempotent-Replayed", "true")
	s.do("POST /v1/erasures", `{"user_id":"bo"}`, key, "held").want(422, "idempotency_mismatch")
	s.do("GET /v1/orders?user_id=ann", "").want(200, sale, hold)

	const erased = `{"orders":2,"claims":0,"bookings":1}`
	s.do("POST /v1/erasures", eraseAnn, key, "done").want(201, erased).wantHeader("Idempotent-Replayed", "")
	s.do("GET /v1/bookings/"+booking, "").want(200, `"user_id":""`, `"status":"approved"`)
	s.do("POST /v1/erasures", eraseAnn).want(201, `{"orders":0,"claims":0,"bookings":0}`)
	later := s.do("POST /v1/orders", annBuys+`}`).want(201).field("id")
	s.do("POST /v1/erasures", eraseAnn, key, "done").want(201, erased).wantHeader("Idempotent-Replayed", "true")
	s.do("GET /v1/orders?user_id=ann", "").want(200, later)
	s.do("GET /v1/audit", "").want(200, `"ok":true`)

	for _, bad := range []string{`{}`, `{"user_id":""}`, `{"user_id":" ann"}`} {
		s.do("POST /v1/erasures", bad).want(422, "user_id")
	}
}

func TestARetryFinishesAnErasureThatWasCutShort(t *testing.T) {
	s := newShop(t)
	const key, annHolds = "Idempotency-Key", `{"user_id":"ann","items":[{"product_id":"a","quantity":1}],"hold_seconds":600}`
	hold := s.do("POST /v1/orders", annHolds, key, "hold").want(201).field("id")
	s.do("POST /v1/orders/"+hold+"/confirm", "").want(200)
	s.do("POST /v1/bookings/"+annBooks(s)+"/cancel", "").want(200)

	lease, err := s.locker.Acquire(t.Context(), "calendar/k")
	must.OK(t, err)
	patient := s.handler
	s.Timeout = 200 * time.Millisecond
	s.restart()
	must.Await(t, "an attempt to end with only the order erased", func() bool {
		attempt := s.do("POST /v1/erasures", eraseAnn, key, "erase").want(503)
		return attempt.field("code") == "outcome_unknown" && must.Get(s.Store.Order(t.Context(), hold)).UserID == ""
	})

	s.handler = patient
	must.OK(t, lease.Release(t.Context()))
	s.do("POST /v1/erasures", eraseAnn, key, "erase").want(201, `{"orders":1,"claims":0,"bookings":1}`)
	replay := s.do("POST /v1/orders", annHolds, key, "hold").want(201, hold, `"status":"held"`)
	must.Omit(t, "the replay", replay.Body.String(), "ann")
}

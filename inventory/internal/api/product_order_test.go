package api_test

import (
	"fmt"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

const holdForAnHour = `{"items":[{"product_id":"a","quantity":1}],"hold_seconds":3600%s}`

func TestRetakeIsAnotherRequestThanAPlainConfirm(t *testing.T) {
	s := newShop(t)
	confirm := "POST /v1/orders/" + s.do("POST /v1/orders", fmt.Sprintf(holdForAnHour, "")).want(201).field("id") + "/confirm"
	s.damage("UPDATE orders SET expires_ms = 1")
	s.do(confirm, "", "Idempotency-Key", "k").want(409, "hold_expired")
	s.do(confirm, `{"retake":false}`, "Idempotency-Key", "k").want(409, "hold_expired").wantHeader("Idempotent-Replayed", "true")
	s.do(confirm, `{"retake":true}`, "Idempotency-Key", "k").want(422, "idempotency_mismatch")
	s.do(confirm, `{"retake":true}`).want(200, `"status":"confirmed"`)
}

func TestHoldMaxPerBasketBoundsReplacingAndExtending(t *testing.T) {
	s := newShop(t)
	replace := func(old response) response {
		id := old.field("id")
		return s.do("POST /v1/orders", fmt.Sprintf(holdForAnHour, `,"replaces":"`+id+`"`), "Idempotency-Key", id).want(201)
	}
	abandoned := s.do("POST /v1/orders", fmt.Sprintf(holdForAnHour, "")).want(201)
	first := replace(abandoned)
	must.Omit(t, "a replacement by default", first.Body.String(), "held_since")

	s.HoldMaxPerBasket = true
	s.restart()
	replace(abandoned).wantHeader("Idempotent-Replayed", "true")
	bounds := []string{`"held_since":"` + first.field("created_at"), `"expires_at":"` + first.field("expires_at")}
	last := replace(replace(first)).want(201, bounds...)
	s.do("POST /v1/orders/"+last.field("id")+"/extend", `{"hold_seconds":3600}`).want(200, bounds...)
}

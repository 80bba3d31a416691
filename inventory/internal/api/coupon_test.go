package api_test

import (
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestRedeemUntilIsSetEditedAndCleared(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/coupons", `{"id":"c","name":"x","stock":5,"per_user_limit":1,"redeem_until":"2020-01-01T01:00:00+01:00"}`).
		want(201, `"redeem_until":"2020-01-01T00:00:00Z"`)
	redeem := "POST /v1/claims/" + s.do("POST /v1/coupons/c/claims", `{"user_id":"ann"}`).want(201).field("id") + "/redeem"
	s.do(redeem, `{"user_id":"ann"}`).want(409, "claim_expired", "2020-01-01")
	s.do("PATCH /v1/coupons/c", `{"redeem_until":"2021-01-01T00:00:00Z"}`).want(200)
	s.do("PATCH /v1/coupons/c", `{"name":"y"}`).want(200, `"redeem_until":"2021-01-01T00:00:00Z"`)
	s.do("PATCH /v1/coupons/c", `{"redeem_until":"soon"}`).want(422, "body.redeem_until")
	s.do("PATCH /v1/products/a", `{"redeem_until":"2021-01-01T00:00:00Z"}`).want(422, "redeem_until")
	must.Omit(t, "the coupon", s.do("PATCH /v1/coupons/c", `{"redeem_until":null}`).want(200).Body.String(), "redeem_until")
	s.do(redeem, `{"user_id":"ann"}`).want(200)
}

func TestARevocationIsInTheListTheLedgerAndTheFeed(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/coupons", `{"id":"c","name":"x","stock":5,"per_user_limit":1}`).want(201)
	id := s.do("POST /v1/coupons/c/claims", `{"user_id":"ann"}`).want(201).field("id")
	s.do("POST /v1/claims/"+id+"/revoke", `{"restock":true,"reason":"fraud"}`).want(200, `"status":"revoked"`, `"restocked":true`)
	s.do("POST /v1/claims/"+id+"/revoke", "").want(200, `"restocked":true`)
	s.do("POST /v1/claims/absent/revoke", "").want(404)

	s.do("GET /v1/claims?status=revoked", "").want(200, id)
	s.do("GET /v1/coupons/c/ledger?kind=revoked", "").want(200, id, `"reason":"fraud"`, `"stock":1,"held":0,"sold":-1`)
	s.do("GET /v1/events?type=claim.revoked", "").want(200, id, `"stock":5,"held":0,"sold":0,"shortfall":0,"version":3`)
	s.do("GET /v1/audit", "").want(200, `"ok":true`)
}

package api_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestLocksAreListedWithoutTheirLeases(t *testing.T) {
	s := newShop(t)
	s.do("GET /v1/locks", "").want(200, `"lockless":true`, `"locks":[]`)

	driver := memlock.New()
	s.Locker = lock.New(driver, lock.Options{})
	defer s.Locker.Close()
	s.restart()
	grant, err := driver.Acquire(t.Context(), lock.Request{Names: []string{"product/b"}, Owner: "stocktake", Mode: lock.Exclusive, TTL: time.Hour})
	must.OK(t, err)
	res := s.do("GET /v1/locks", "").want(200, `"lockless":false`, `"name":"product/b"`, `"owner":"stocktake"`)
	must.Omit(t, "the answer", res.Body.String(), string(grant.ID))
}

func TestTheOrderRateHasABoundedWindow(t *testing.T) {
	s := newShop(t)
	s.do("GET /v1/order-rate?seconds=3", "").want(200, `"orders":[0,0,0]`)
	s.do("GET /v1/order-rate?seconds=61", "").want(422, "query.seconds")
	s.do("GET /v1/order-rate?seconds=0", "").want(422, "query.seconds")
}

func TestALedgerCanBeReadFromAVersion(t *testing.T) {
	s := newShop(t)
	for range 3 {
		s.do("POST /v1/products/a/adjustments", `{"delta":1}`).want(201)
	}
	const page = "GET /v1/products/a/ledger?after=2&limit=1"
	next := s.do(page, "").want(200, `"entries":[{"version":3,`).field("next_cursor")
	s.do(page+"&cursor="+next, "").want(200, `"entries":[{"version":4,`)
	s.do("GET /v1/products/a/ledger?after=4", "").want(200, `"entries":[]`)
}

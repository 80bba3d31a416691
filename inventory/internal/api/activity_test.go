package api_test

import (
	"regexp"
	"strings"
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

	s.do("GET /v1/products/a/ledger?newest_first=true", "").want(200, `"entries":[{"version":4,`)
	s.do("GET /v1/products/a/ledger?newest_first=true&after=2", "").want(422, "query.after", "newest_first")
}

func TestALedgerIsFilteredByKindAndNamesAPause(t *testing.T) {
	s := newShop(t)
	for _, edit := range []string{`{"published":false}`, `{"name":"Pot","published":false}`, `{"name":"Urn","published":true}`} {
		s.do("PATCH /v1/products/a", edit).want(200)
	}
	s.do("POST /v1/products/a/adjustments", `{"delta":1}`).want(201)

	const ledger = "GET /v1/products/a/ledger?"
	s.do(ledger+"kind=edited&limit=1", "").want(200, `"entries":[{"version":2,"kind":"edited"`, `"reason":"paused"`)
	must.Omit(t, "a renaming", s.do(ledger+"kind=edited&limit=1&after=2", "").want(200, `"version":3`).Body.String(), "reason")
	s.do(ledger+"kind=edited&after=3", "").want(200, `"reason":"published"`)
	s.do("GET /v1/events?type=product.edited", "").want(200, `"reason":"paused"`, `"reason":"published"`)

	must.Omit(t, "two kinds", s.do(ledger+"kind=created&kind=adjusted", "").want(200, `"created"`, `"adjusted"`).Body.String(), "edited")
	s.do(ledger+"actor=nobody", "").want(200, `"entries":[]`)
	s.do(ledger+"kind=adjustment", "").want(422, "query.kind")
}

func TestGoodsAreListedByStockAndShortfall(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/products", `{"id":"none","name":"Pot","stock":0}`).want(201)
	s.do("POST /v1/products", `{"id":"short","name":"Urn","stock":0}`).want(201)
	s.do("POST /v1/coupons", `{"id":"c","name":"Gift","stock":3,"per_user_limit":1}`).want(201)
	s.damage("UPDATE resources SET shortfall = 2 WHERE name = 'product/short'")

	for query, want := range map[string]string{
		"products?shortfall=false":           "a none short",
		"products?stock_at_most=10":          "a none short",
		"products?stock_at_most=0":           "none short",
		"products?stock_at_most=9&prefix=no": "none",
		"products?shortfall=true":            "short",
		"coupons?stock_at_most=3":            "c",
		"coupons?stock_at_most=2":            "",
	} {
		var ids []string
		for _, found := range regexp.MustCompile(`"id":"(\w+)"`).FindAllStringSubmatch(s.do("GET /v1/"+query, "").want(200).Body.String(), -1) {
			ids = append(ids, found[1])
		}
		must.Equal(t, query, strings.Join(ids, " "), want)
	}
	for _, bad := range []string{"-1", "few", "1&stock_at_most=2"} {
		if res := s.do("GET /v1/products?stock_at_most="+bad, ""); res.Code/100 != 4 || !strings.Contains(res.Body.String(), "stock_at_most") {
			t.Errorf("stock_at_most=%s: got %d %s", bad, res.Code, res.Body)
		}
	}
}

func TestTheAuditSaysWhenItStoppedAtItsLimit(t *testing.T) {
	s := newShop(t)
	s.damage("UPDATE resources SET stock = 9")
	whole := s.do("GET /v1/audit", "").want(200, "it has 9 in stock, 0 held and 0 sold, but its ledger adds up to 10 in stock, 0 held and 0 sold")
	must.Omit(t, "a whole audit", whole.Body.String(), "truncated")

	s.damage(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 501)
		INSERT INTO resources (name, revision, fence, version, stock, held, sold, settings, created_ms)
		SELECT 'product/' || i, 1, 1, 0, 5, 0, 0, '{}', 0 FROM n`) // each breaks two rules
	s.do("GET /v1/audit", "").want(200, `"truncated":true`)
	s.do("GET /v1/audit?limit=1000", "").want(200, `"truncated":true`)
}

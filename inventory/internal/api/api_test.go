package api_test

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func order(quantity string) string {
	return `{"items":[{"product_id":"a","quantity":` + quantity + `}]}`
}

func TestProductsAndOrders(t *testing.T) {
	s := newShop(t)
	s.do("POST /v1/products", `{"id":"a","name":"Other","stock":1}`).want(409, `"code":"already_exists"`)
	s.do("PATCH /v1/products/a", `{"name":"Red kettle"}`).want(200, `"name":"Red kettle"`, `"version":2`)
	s.do("POST /v1/products/a/adjustments", `{"delta":-3,"reason":"dented"}`).want(201, `"stock":7`)
	s.do("POST /v1/products/a/adjustments", `{"delta":-8}`).want(409, `"code":"insufficient_stock"`)
	s.do("POST /v1/products/a/adjustments", `{"set":6,"expected_version":3}`).want(201, `"stock":6`)
	s.do("POST /v1/products/a/adjustments", `{"set":5,"expected_version":3}`).want(409, `"code":"version_conflict"`)

	placed := s.do("POST /v1/orders", `{"items":[{"product_id":"a","quantity":4}],"user_id":"u","reference":"R1"}`).
		want(201, `"status":"confirmed"`, `"items":[{"product_id":"a","quantity":4,"returned":0}]`)
	s.do("POST /v1/orders", order("3")).
		want(409, `"code":"sold_out"`, `"lines":[{"product_id":"a","code":"sold_out","requested":3,"available":2}]`)

	body := strings.TrimSpace(placed.Body.String())
	s.do("GET /v1/orders/"+placed.field("id"), "").want(200, body)
	s.do("GET /v1/orders?user_id=u&product_id=a&reference=R1&status=confirmed", "").want(200, `{"orders":[`+body+`]}`)
	s.do("GET /v1/orders?user_id=v", "").want(200, `{"orders":[]}`)
	s.do("GET /v1/products/a", "").want(200, `"stock":2,"held":0,"sold":4,"shortfall":0,"version":5`)
	s.do("GET /v1/audit", "").want(200, `{"ok":true,"violations":[]}`)

	cursor := s.do("GET /v1/products/a/ledger?limit=4", "").want(200, `"reason":"dented"`).field("next_cursor")
	s.do("GET /v1/products/a/ledger?cursor="+cursor, "").want(200, `{"entries":[{"version":5,"kind":"ordered"`, `}]}`)
}

func TestEveryIDSurvivesTheTrip(t *testing.T) {
	s := newShop(t)
	for _, id := range []string{"A", "a/b", "/", "a/ledger", "../a", "a b", "a+b", "100%", "%2F", "a,b", "a?b#c&d=e", "a;b", `"\`, "...", "红 茶", strings.Repeat("🛒", 128)} {
		want := `"id":` + strconv.Quote(id)
		s.do("POST /v1/products", `{`+want+`,"name":"x","stock":1}`).want(201, want)
		s.do("GET /v1/products/"+url.PathEscape(id), "").want(200, want)
		s.do("POST /v1/products/"+url.PathEscape(id)+"/adjustments", `{"delta":1}`).want(201, want)
		s.do("GET /v1/products?id=a&id="+url.QueryEscape(id), "").want(200, want, `"id":"a"`)
	}
}

func TestSameKeyGetsTheFirstAnswer(t *testing.T) {
	s := newShop(t)
	const key, replayed = "Idempotency-Key", "Idempotent-Replayed"
	missing := `{"items":[{"product_id":"b","quantity":1}]}`

	first := s.do("POST /v1/orders", order("1")).want(201).wantHeader(replayed, "")
	given := first.Header().Get(key)
	s.do("POST /v1/orders", order("99"), key, "refused").want(409).wantHeader(key, "refused").wantHeader(replayed, "")
	s.do("POST /v1/orders", missing, key, "missing").want(404)
	s.do("POST /v1/products/a/adjustments", `{"delta":100}`).want(201)
	s.do("POST /v1/products", `{"id":"b","name":"x","stock":1}`).want(201)

	reworded := `{ "items": [ {"quantity":1, "product_id":"a"} ] }`
	s.do("POST /v1/orders", reworded, key, `"`+given+`"`).want(201, first.Body.String()).wantHeader(replayed, "true")
	s.do("POST /v1/orders", order("99"), key, "refused").want(409, "sold_out").wantHeader(replayed, "true")
	s.do("POST /v1/orders", missing, key, "missing").want(404).wantHeader(replayed, "true")
	s.do("POST /v1/orders", order("2"), key, given).want(422, "idempotency_mismatch")
	s.do("POST /v1/products/b/adjustments", `{"delta":1}`, key, given).want(422, "idempotency_mismatch")
	s.do("GET /v1/products/a", "").want(200, `"sold":1,`)

	s.do("POST /v1/orders", order("1"), key, `a"\`).want(201)
	s.do("POST /v1/orders", order("1"), key, `"a\"\\"`).want(201).wantHeader(key, `"a\"\\"`).wantHeader(replayed, "true")
	s.do("POST /v1/orders", order("1"), key, strings.Repeat("k", 255)).want(201)
	for _, bad := range []string{strings.Repeat("k", 256), `""`, `"open`, `"a\x00b"`, `"a"b"`} {
		s.do("POST /v1/orders", order("1"), key, bad).want(422, "header.Idempotency-Key")
	}
}

func TestBadRequestsNameTheCauseAndChangeNothing(t *testing.T) {
	s := newShop(t)
	const orders, products, adjust = "POST /v1/orders", "POST /v1/products", "POST /v1/products/a/adjustments"
	product := func(id string) string { return `{"id":"` + id + `","name":"x","stock":1}` }
	for _, c := range []struct {
		route, body string
		status      int
		code, cause string
	}{
		{orders, ``, 400, "malformed", "body is required"},
		{orders, `{"items":`, 400, "malformed", "unexpected EOF"},
		{orders, order("1") + `{}`, 400, "malformed", "after top-level value"},
		{orders, `null`, 422, "invalid", "expected object"},
		{orders, `{}`, 422, "invalid", "items"},
		{orders, `{"items":null}`, 422, "invalid", "body.items"},
		{orders, `{"items":[]}`, 422, "invalid", "body.items"},
		{orders, `{"items":[null]}`, 422, "invalid", "body.items[0]"},
		{orders, order("0"), 422, "invalid", "body.items[0].quantity"},
		{orders, order("-1"), 422, "invalid", "body.items[0].quantity"},
		{orders, order("1.5"), 422, "invalid", "body.items[0].quantity"},
		{orders, order("1.0000000000000000001"), 422, "invalid", "quantity"},
		{orders, order(`"1"`), 422, "invalid", "body.items[0].quantity"},
		{orders, order("null"), 422, "invalid", "body.items[0].quantity"},
		{orders, order("1000000000001"), 422, "invalid", "body.items[0].quantity"},
		{orders, order("18446744073709551617"), 422, "invalid", "body.items[0].quantity"},
		{orders, order(`1,"Quantity":-5`), 422, "invalid", "body.items[0].Quantity"},
		{orders, order(`1,"price":5`), 422, "invalid", "body.items[0].price"},
		{orders, `{"items":[` + strings.Repeat(`{"product_id":"a","quantity":1},`, 100) + `{"product_id":"a","quantity":1}]}`, 422, "invalid", "100"},
		{orders, `{"items":[{"product_id":"a ","quantity":1}]}`, 422, "invalid", "body.items[0].product_id"},
		{orders, `{"items":[{"product_id":"a","quantity":1},{"product_id":"b","quantity":1}]}`, 404, "not_found", `product \"b\" does not exist`},
		{orders, order("1") + strings.Repeat(" ", 1<<20), 413, "too_large", "1048576"},
		{products, product(""), 422, "invalid", "body.id"},
		{products, product(".."), 422, "invalid", "body.id"},
		{products, product(`a\nb`), 422, "invalid", "U+000A"},
		{products, product(`\ud800`), 400, "malformed", "surrogate"},
		{products, product("\xff"), 400, "malformed", "UTF-8"},
		{products, product(strings.Repeat("x", 129)), 422, "invalid", "128"},
		{products, `{"id":"b","name":"x","stock":-1}`, 422, "invalid", "body.stock"},
		{adjust, `{"delta":1,"reason":"` + strings.Repeat("x", 1001) + `","reason":null}`, 400, "malformed", "duplicate"},
		{adjust, `{}`, 422, "invalid", "either delta or set"},
		{adjust, `{"delta":1,"set":1,"expected_version":1}`, 422, "invalid", "either delta or set"},
		{adjust, `{"delta":0}`, 422, "invalid", "body.delta"},
		{adjust, `{"set":1}`, 422, "invalid", "body.expected_version"},
		{"PATCH /v1/products/a", `{"stock":5}`, 422, "invalid", "body.stock"},
		{"GET /v1/products/b", "", 404, "not_found", `product \"b\"`},
		{"GET /v1/products/%FF", "", 422, "invalid", "path.id"},
		{"GET /v1/products/b/ledger", "", 404, "not_found", "b"},
		{"GET /v1/orders/1", "", 404, "not_found", "1"},
		{"GET /v1/orders?limit=0", "", 422, "invalid", "query.limit"},
		{"GET /v1/orders?cursor=x", "", 422, "invalid", "query.cursor"},
		{"GET /v1/orders?status=paid", "", 422, "invalid", "query.status"},
		{"GET /v1/orders?user=u", "", 422, "invalid", "query.user"},
		{"GET /v1/orders?user_id=", "", 422, "invalid", "query.user_id"},
		{"GET /v1/orders?user_id=%zz", "", 400, "malformed", "query"},
		{"GET /v1/nothing", "", 404, "not_found", "no such route"},
		{"DELETE /v1/products/a", "", 405, "method_not_allowed", "Allow"},
	} {
		s.do(c.route, c.body).want(c.status, fmt.Sprintf(`"code":%q`, c.code), c.cause)
	}
	s.do(orders, order("1"), "Content-Type", "text/plain").want(415, "application/json")

	s.do("GET /v1/products", "").want(200, `{"products":[{"id":"a"`, `"stock":10,"held":0,"sold":0,"shortfall":0,"version":1`)
	s.do("GET /v1/products/b", "").want(404)
	s.do("GET /v1/orders", "").want(200, `{"orders":[]}`)
}

func TestTroubleIsA503AndNeverSoldOut(t *testing.T) {
	s := newShop(t)
	lease, err := s.locker.Acquire(t.Context(), "product/a")
	must.OK(t, err)
	s.do("GET /v1/products/a", "").want(200)
	patient := s.handler
	s.Timeout = 50 * time.Millisecond
	s.restart()
	s.do("POST /v1/orders", order("1"), "Idempotency-Key", "k").want(503, `"code":"busy"`).
		wantHeader("Retry-After", "1").wantHeader("Idempotency-Key", "k")

	s.handler = patient
	must.OK(t, lease.Release(t.Context()))
	s.do("POST /v1/orders", order("1"), "Idempotency-Key", "k").want(201).wantHeader("Idempotent-Replayed", "")
	s.do("GET /readyz", "").want(200)

	must.OK(t, s.Store.Close())
	s.do("POST /v1/orders", order("1")).want(503, `"code":"unavailable"`)
	s.do("GET /v1/products/a", "").want(503, `"code":"unavailable"`)
	s.do("GET /readyz", "").want(503)
	s.do("GET /healthz", "").want(200)
}

func TestOpenAPIDescribesRequestsAndRefusals(t *testing.T) {
	newShop(t).do("GET /openapi.json", "").want(200, `"/v1/products/{id}/adjustments"`, `"Idempotency-Key"`, `"RefusedLine"`, `"maxItems":100`)
}

func TestNothingWaitsForADatabaseThatIsDown(t *testing.T) {
	s := newShop(t)
	down, fail := context.WithCancel(t.Context())
	fail()
	s.StoreUp = func() context.Context { return down }
	s.restart()
	s.do("GET /v1/products/a", "").want(503, "unavailable")
	s.do("POST /v1/orders/any/confirm", "").want(503, "unavailable")
}

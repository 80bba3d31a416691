//go:build !short

package release

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestTheReleaseKeepsAndAuditsRetakesRevocationsAndNewerSettings(t *testing.T) {
	t.Parallel()
	c, dir := cluster.ForTest(t), "--data-dir="+t.TempDir()
	today := call(t, start(t, c.Inventory, dir, "--hold-max-per-basket"))
	released := call(t, start(t, c.ReleasedInventory, dir))
	create := func(on caller, path, body string) string {
		t.Helper()
		var made struct{ ID string }
		must.OK(t, on.expect(http.StatusCreated, "POST "+path, body).Decode(http.StatusCreated, &made))
		return made.ID
	}

	create(today, "/v1/coupons", `{"id": "c", "name": "x", "stock": 1, "per_user_limit": 1, "redeem_until": "2020-01-01T00:00:00Z"}`)
	claim := "/v1/claims/" + create(released, "/v1/coupons/c/claims", `{"user_id": "ann"}`)
	released.expect(http.StatusOK, "PATCH /v1/coupons/c", `{"name": "y"}`)
	must.Contain(t, "redeeming", today.expect(http.StatusConflict, "POST "+claim+"/redeem", `{"user_id": "ann"}`).Body, "claim_expired")
	today.expect(http.StatusOK, "POST "+claim+"/revoke", "{}")
	released.expect(http.StatusConflict, "POST "+claim+"/redeem", `{"user_id": "ann"}`)

	const hold = `{"items": [{"product_id": "a", "quantity": 1}], "hold_seconds": 600`
	create(today, "/v1/products", `{"id": "a", "name": "x", "stock": 1}`)
	order := "/v1/orders/" + create(today, "/v1/orders", hold+`, "replaces": "`+create(released, "/v1/orders", hold+"}")+`"}`)
	released.expect(http.StatusOK, "POST "+order+"/extend", `{"hold_seconds": 1}`)
	must.Await(t, "the hold to expire", func() bool { return strings.Contains(released.get(order).Body, `"expired"`) })
	must.Contain(t, "the retaken order", today.expect(http.StatusOK, "POST "+order+"/confirm", `{"retake": true}`).Body, "held_since")

	must.Contain(t, "the product's ledger", released.get("/v1/products/a/ledger").Body, `"confirmed"`)
	must.Contain(t, "the coupon's ledger", released.get("/v1/coupons/c/ledger").Body, `"revoked"`)
	released.audit()
	today.audit()
}

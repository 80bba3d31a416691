//go:build !short

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const flashUnits, flashBuyers = 100, 5000

func flashSaleSellsExactlyTheStock(t *testing.T, d *deployment) {
	sale, id := flashSale(t, d.Client, flashUnits, flashBuyers)
	wantTally(t, sale, 100, 4900)
	wantProduct(t, d.Client, id, shop.Product{Stock: 0, Sold: 100, Version: 101})
	wantBalancedBooks(t, sale, id, flashUnits)

	ledger, err := shop.Collect(d.Client.Products().Ledger(t.Context(), id))
	must.OK(t, err)
	if len(ledger) != 101 {
		t.Fatalf("the ledger has %d entries, want the creation and 100 orders", len(ledger))
	}
	for i, entry := range ledger {
		if entry.Version != int64(i+1) || entry.Stock != int64(100-i) {
			t.Fatalf("entry %d is %+v, want the stock to fall by one with each version", i, entry)
		}
	}
}

func simultaneousOrdersBothCount(t *testing.T, d *deployment) {
	for range 10 {
		sale, id := &shop.Sale{Client: d.Client}, newProduct(t, d.Client, 10)
		must.OK(t, sale.Run(t.Context(), 2, shop.Buyers(2, shop.Item{ProductID: id, Quantity: 5})))
		wantTally(t, sale, 2, 0)
		wantProduct(t, d.Client, id, shop.Product{Stock: 0, Sold: 10, Version: 3})
	}
}

func secondEditorIsRefused(t *testing.T, d *deployment) {
	id := newProduct(t, d.Client, 7)
	for range 2 {
		wantProduct(t, d.Client, id, shop.Product{Stock: 7, Version: 1})
	}
	set := func(stock int) shop.Answer {
		answer, err := d.Client.Post(t.Context(), "/v1/products/"+id+"/adjustments", "",
			map[string]any{"set": stock, "expected_version": 1, "reason": "stocktake"})
		must.OK(t, err)
		return answer
	}
	if first := set(6); first.Status != http.StatusCreated {
		t.Errorf("the first editor got %v, want 201", first)
	}
	if second := set(5); second.Status != http.StatusConflict || second.Code != "version_conflict" {
		t.Errorf("the second editor got %v, want 409 version_conflict", second)
	}
	wantProduct(t, d.Client, id, shop.Product{Stock: 6, Version: 2})
}

// B runs out first, so a refused order that took its A would show.
func crossedOrdersAreAtomic(t *testing.T, d *deployment) {
	a, b := newProduct(t, d.Client, 300), newProduct(t, d.Client, 150)
	baskets := slices.Repeat([][]shop.Item{{shop.One(a), shop.One(b)}, {shop.One(b), shop.One(a)}}, 150)
	sale := &shop.Sale{Client: d.Client}
	must.OK(t, sale.Run(t.Context(), 32, slices.Values(baskets)))

	wantTally(t, sale, 150, 150)
	wantProduct(t, d.Client, a, shop.Product{Stock: 150, Sold: 150, Version: 151})
	wantProduct(t, d.Client, b, shop.Product{Stock: 0, Sold: 150, Version: 151})
	wantBalancedBooks(t, sale, a, 300)
	wantBalancedBooks(t, sale, b, 150)
}

func oneKeyMakesOneOrder(t *testing.T, d *deployment) {
	// The direct clients make sure that every replica is asked.
	clients := []*shop.Client{d.Client}
	for _, addr := range d.Replicas.Addrs() {
		clients = append(clients, newClient(t, addr))
	}
	for range 5 {
		id, key := newProduct(t, d.Client, 100), rand.Text()
		answers := make([]shop.Answer, 6*len(clients))
		var callers errgroup.Group
		for i := range answers {
			callers.Go(func() (err error) {
				answers[i], err = clients[i%len(clients)].Buy(t.Context(), key, shop.One(id))
				return err
			})
		}
		must.OK(t, callers.Wait())

		wantProduct(t, d.Client, id, shop.Product{Stock: 99, Sold: 1, Version: 2})
		stored, err := d.Client.OrdersOf(t.Context(), id)
		must.OK(t, err)
		fresh, retries := 0, 0
		for _, answer := range answers {
			var order shop.Order
			must.OK(t, answer.Decode(http.StatusCreated, &order))
			if diff := cmp.Diff(stored, []shop.Order{order}); diff != "" || answer.Body != answers[0].Body {
				t.Fatalf("one caller got %v and another %v (-stored +given):\n%s", answers[0], answer, diff)
			}
			retries += answer.Retries
			if !answer.Replayed {
				fresh++
			}
		}
		// Only a caller that had to retry can have missed the first answer.
		if fresh > 1 || fresh == 0 && retries == 0 {
			t.Errorf("%d answers were not marked as replayed, want 1", fresh)
		}
	}
}

func badRequestsChangeNothing(t *testing.T, d *deployment) {
	id := newProduct(t, d.Client, 10)
	// Each begins with a good line, which must not be applied either.
	order := func(product, quantity, rest string) string {
		return fmt.Sprintf(`{"items":[{"product_id":%q,"quantity":1},{"product_id":%q,"quantity":%s}]%s}`, id, product, quantity, rest)
	}
	const badQuantity = "items[1].quantity"
	for _, tc := range []struct {
		name, body  string
		status      int
		code, cause string
	}{
		{"cut-off JSON", strings.TrimSuffix(order(id, "1", ""), "}"), 400, "malformed", "JSON"},
		{"not JSON", "quantity=1", 400, "malformed", "invalid character"},
		{"zero", order(id, "0", ""), 422, "invalid", badQuantity},
		{"negative", order(id, "-1", ""), 422, "invalid", badQuantity},
		{"fractional", order(id, "1.5", ""), 422, "invalid", badQuantity},
		{"over the limit", order(id, "1000000000001", ""), 422, "invalid", badQuantity},
		{"over 64 bits", order(id, "18446744073709551617", ""), 422, "invalid", badQuantity},
		{"unknown field", order(id, "1", `,"discount":1`), 422, "invalid", "discount"},
		{"unknown product", order("no-such-product", "1", ""), 404, "not_found", "no-such-product"},
		{"oversized", order(id, "1", strings.Repeat(" ", 1<<20)), 413, "too_large", "1048576"},
	} {
		answer, err := d.Client.Do(t.Context(), shop.Request{Method: http.MethodPost, Path: "/v1/orders", Body: tc.body})
		must.OK(t, err)
		if answer.Status != tc.status || answer.Code != tc.code || !strings.Contains(answer.Body, tc.cause) {
			t.Errorf("%s: got %v, want %d %s that names %q", tc.name, answer, tc.status, tc.code, tc.cause)
		}
	}
	wantProduct(t, d.Client, id, shop.Product{Stock: 10, Version: 1})
	wantBalancedBooks(t, &shop.Sale{Client: d.Client}, id, 10)
}

func logsAreJSON(t *testing.T, d *deployment) {
	for _, replica := range d.Replicas {
		wantJSONLog(t, replica)
	}
}

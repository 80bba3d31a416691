package e2e

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func newClient(t *testing.T, addrs ...string) *shop.Client {
	t.Helper()
	client := shop.NewClient(addrs...)
	t.Cleanup(client.Close)
	return client
}

// newProduct returns the id of a new product.
func newProduct(t *testing.T, client *shop.Client, stock int) string {
	t.Helper()
	id := rand.Text()
	check(t, client.CreateProduct(t.Context(), id, stock))
	return id
}

func one(productID string) shop.Item { return shop.Item{ProductID: productID, Quantity: 1} }

// flashSale sends all the buyers at once, each for one unit of a new product.
func flashSale(t *testing.T, client *shop.Client, units, buyers int) (sale *shop.Sale, productID string) {
	t.Helper()
	sale, productID = &shop.Sale{Client: client}, newProduct(t, client, units)
	check(t, sale.Run(t.Context(), buyers, shop.Buyers(buyers, one(productID))))
	return sale, productID
}

func wantTally(t *testing.T, sale *shop.Sale, confirmed, soldOut int) {
	t.Helper()
	if got := sale.Tally(); got.Confirmed != confirmed || got.SoldOut != soldOut {
		t.Errorf("buyers were told %+v, want %d confirmed and %d sold out", got, confirmed, soldOut)
	}
}

func wantProduct(t *testing.T, client *shop.Client, id string, want shop.Product) {
	t.Helper()
	got, err := client.Product(t.Context(), id)
	check(t, err)
	if got != want {
		t.Errorf("the product is %+v, want %+v", got, want)
	}
}

// wantBalancedBooks checks that the orders, the counts and the audit all agree
// with what buyers were told, for a product that began with so many units.
func wantBalancedBooks(t *testing.T, sale *shop.Sale, productID string, units int) {
	t.Helper()
	books, err := sale.Books(t.Context(), productID)
	check(t, err)
	if err := books.Check(units); err != nil {
		t.Error(err)
	}
}

func wantJSONLog(t *testing.T, p *cluster.Process) {
	t.Helper()
	log, err := p.Log()
	check(t, err)
	if log == "" {
		t.Errorf("%v logged nothing", p)
	}
	for line := range strings.Lines(log) {
		var record struct {
			Time       time.Time
			Level, Msg string
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Time.IsZero() || record.Level == "" || record.Msg == "" {
			t.Fatalf("%v logged a line that is not JSON with a time, a level and a message: %s", p, line)
		}
	}
}

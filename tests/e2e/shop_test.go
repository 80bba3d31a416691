package e2e

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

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
	must.OK(t, client.CreateProduct(t.Context(), id, stock))
	return id
}

// flashSale sends all the buyers at once, each for one unit of a new product.
func flashSale(t *testing.T, client *shop.Client, units, buyers int) (sale *shop.Sale, productID string) {
	t.Helper()
	sale, productID = &shop.Sale{Client: client}, newProduct(t, client, units)
	must.OK(t, sale.Run(t.Context(), buyers, shop.Buyers(buyers, shop.One(productID))))
	return sale, productID
}

// wantSellOut runs a flash sale, and checks that it sold exactly the stock.
func wantSellOut(t *testing.T, client *shop.Client, units, buyers int) {
	t.Helper()
	sale, id := flashSale(t, client, units, buyers)
	wantTally(t, sale, units, buyers-units)
	wantBalancedBooks(t, sale, id, units)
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
	must.OK(t, err)
	must.Equal(t, "the product", got, want)
}

// wantBalancedBooks checks that the orders, the counts and the audit all agree
// with what buyers were told, for a product that began with so many units.
func wantBalancedBooks(t *testing.T, sale *shop.Sale, productID string, units int) {
	t.Helper()
	books, err := sale.Books(t.Context(), productID)
	must.OK(t, err)
	must.Equal(t, "the check of the books", books.Check(units), nil)
}

func wantJSONLog(t *testing.T, p *cluster.Process) {
	t.Helper()
	log, err := p.Log()
	must.OK(t, err)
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

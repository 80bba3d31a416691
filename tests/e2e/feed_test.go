//go:build !short

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

func readFeed(t *testing.T, client *shop.Client, q inventory.EventQuery) *inventory.EventPage {
	t.Helper()
	page, err := client.Events(t.Context(), q)
	must.OK(t, err)
	return page
}

func feedTellsOfASaleAndACountFollowsIt(t *testing.T, d *deployment) {
	const units = 60
	cursor := readFeed(t, d.Client, inventory.EventQuery{After: inventory.Latest}).NextCursor
	_, id := flashSale(t, d.Client, units, 2*units)
	wantCounts := func(e inventory.Event, stock, sold, version int64) {
		t.Helper()
		must.Match(t, "the counts of "+e.Type, e.Data.Counts, []inventory.Tally{{ID: id, Counts: inventory.Counts{Stock: stock, Sold: sold}, Version: version}})
	}

	for sold := int64(0); sold <= units; {
		page := readFeed(t, d.Client, inventory.EventQuery{After: cursor, Types: []string{"product.*", "order.confirmed"}, Limit: 25})
		if cursor = page.NextCursor; len(page.Events) == 0 {
			t.Fatalf("the feed ends before version %d", sold+1)
		}
		for _, e := range page.Events {
			wantCounts(e, units-sold, sold, sold+1)
			sold++
		}
	}

	// The warehouse had seen 20 of the sales when it found 45 units, and not 40.
	count := fmt.Sprintf(`{"lines": [{"product_id": %q, "on_hand": 45, "as_of_version": 21}]}`, id)
	expect(t, http.StatusCreated, d.Replicas[0], "", "POST /v1/adjustments", count)
	expect(t, http.StatusCreated, d.Replicas[1], "", "POST /v1/orders", `{"hold_seconds": 1, "items": [{"product_id": "`+id+`", "quantity": 5}]}`)
	expired := readFeed(t, d.Client, inventory.EventQuery{After: cursor, Types: []string{"order.expired"}, Wait: 30 * time.Second}).Events
	if len(expired) != 1 || expired[0].Type != "order.expired" {
		t.Fatalf("got the events %+v, want one expiry", expired)
	}
	wantCounts(expired[0], 5, units, units+4)
}

func TestLedgerAndEventsNameTheKeyThatActed(t *testing.T) {
	t.Parallel()
	keys := "ops " + secretOf("ops") + " admin, till " + secretOf("till") + " checkout"
	for _, plan := range []stack.Plan{{}, {Strategy: "queue", Backend: "redis"}} {
		plan.Flags = []string{"--api-keys", keys}
		p := stack.ForTest(t, plan).Replicas[0]
		expect(t, http.StatusCreated, p, "ops", "POST /v1/products", `{"id": "a", "name": "A", "stock": 9}`)
		expect(t, http.StatusCreated, p, "till", "POST /v1/orders", `{"items": [{"product_id": "a", "quantity": 1}]}`)
		for _, route := range []string{"GET /v1/events", "GET /v1/products/a/ledger"} {
			_, later, _ := strings.Cut(expect(t, http.StatusOK, p, "ops", route, ""), `"actor":"ops"`)
			must.Contain(t, route+" after the first actor", later, `"actor":"till"`)
		}
	}
}

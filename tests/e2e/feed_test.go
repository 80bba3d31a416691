//go:build !short

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

type feedPage struct {
	Events []struct {
		Type string
		Data struct {
			Counts []struct {
				ID                   string
				Stock, Sold, Version int
			}
		}
	}
	Next string `json:"next_cursor"`
}

func readFeed(t *testing.T, client *shop.Client, query string) (page feedPage) {
	t.Helper()
	answer, err := client.Do(t.Context(), shop.Route("GET /v1/events?"+query, ""))
	must.OK(t, err)
	must.OK(t, answer.Decode(http.StatusOK, &page))
	return page
}

func feedTellsOfASaleAndACountFollowsIt(t *testing.T, d *deployment) {
	const units = 60
	cursor := readFeed(t, d.Client, "after=latest").Next
	_, id := flashSale(t, d.Client, units, 2*units)

	for version := 1; version <= 1+units; {
		page := readFeed(t, d.Client, "limit=25&type=product.*,order.confirmed&after="+cursor)
		if cursor = page.Next; len(page.Events) == 0 {
			t.Fatalf("the feed ends before version %d", version)
		}
		for _, e := range page.Events {
			must.Equal(t, "the counts of "+e.Type, fmt.Sprint(e.Data.Counts), fmt.Sprintf("[{%s %d %d %d}]", id, units+1-version, version-1, version))
			version++
		}
	}

	// The warehouse had seen 20 of the sales when it found 45 units, and not 40.
	count := fmt.Sprintf(`{"lines": [{"product_id": %q, "on_hand": 45, "as_of_version": 21}]}`, id)
	expect(t, http.StatusCreated, d.Replicas[0], "", "POST /v1/adjustments", count)
	expect(t, http.StatusCreated, d.Replicas[1], "", "POST /v1/orders", `{"hold_seconds": 1, "items": [{"product_id": "`+id+`", "quantity": 5}]}`)
	expired := readFeed(t, d.Client, "type=order.expired&wait_ms=30000&after="+cursor).Events
	must.Equal(t, "the event of the expiry", fmt.Sprint(expired), fmt.Sprintf("[{order.expired {[{%s 5 %d %d}]}}]", id, units, units+4))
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

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

func secretOf(name string) string { return "a-secret-that-is-" + name + "s" }

// keysFile has a key for each grant, under the name before it.
func keysFile(t *testing.T, namesAndGrants ...string) string {
	var text strings.Builder
	for key := range slices.Chunk(namesAndGrants, 2) {
		text.WriteString(key[0] + " " + secretOf(key[0]) + " " + key[1] + "\n")
	}
	return must.Write(t, "keys", text.String())
}

// ask sends "METHOD /path" with the secret of a name, unless that is empty. If
// nothing answers, the status is 0 and the answer says why.
func ask(t *testing.T, p *cluster.Process, name, route, body string) (status int, answer string) {
	client := shop.NewClient(p.Addr)
	if name != "" {
		client = shop.NewClientAs(secretOf(name), p.Addr)
	}
	defer client.Close()
	got, err := client.Send(t.Context(), shop.Route(route, body))
	if err != nil {
		return 0, err.Error()
	}
	return got.Status, got.Body
}

// expect is ask for a request that must get the status.
func expect(t *testing.T, want int, p *cluster.Process, name, route, body string) (answer string) {
	t.Helper()
	status, answer := ask(t, p, name, route, body)
	if status != want {
		t.Errorf("%s %s, as %q: got %d %s, want %d", route, body, name, status, answer, want)
	}
	return answer
}

// walkRoutes tries every route of the OpenAPI document with no key, a wrong key and
// each name. A route that matches no pattern must be for the admin alone.
func walkRoutes(t *testing.T, p *cluster.Process, allowed map[string]string) {
	var doc struct {
		Paths map[string]map[string]struct{ Security []json.RawMessage }
	}
	_, text := ask(t, p, "", "GET /openapi.json", "")
	must.OK(t, json.Unmarshal([]byte(text), &doc))
	if len(doc.Paths) < 5 {
		t.Fatalf("the document has only %v", doc.Paths)
	}
	allowed["admin"], allowed[""], allowed["stranger"] = ".*", "", ""
	for path, operations := range doc.Paths {
		for method, op := range operations {
			route := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+}`).ReplaceAllString(path, "1")
			open := route == "GET /healthz" || route == "GET /readyz"
			if open == (len(op.Security) > 0) {
				t.Errorf("%s is documented with security %s", route, op.Security)
			}
			for name, pattern := range allowed {
				want := "forbidden"
				if open || pattern != "" && regexp.MustCompile("^(GET /whoami|"+pattern+")$").MatchString(route) {
					want = "allowed"
				} else if pattern == "" {
					want = "unauthorized"
				}
				must.Equal(t, fmt.Sprintf("%s for %q", route, name), access(ask(t, p, name, route, "{}")), want)
			}
		}
	}
	must.Omit(t, "the log", must.Get(p.Log()), "a-secret")
}

func access(status int, answer string) string {
	switch {
	case status == 0:
		return answer
	case status == http.StatusUnauthorized && strings.Contains(answer, `"code":"unauthorized"`):
		return "unauthorized"
	case status == http.StatusForbidden && strings.Contains(answer, `"code":"forbidden"`):
		return "forbidden"
	}
	return "allowed"
}

func TestEveryInventoryRouteNeedsItsRole(t *testing.T) {
	t.Parallel()
	keys := keysFile(t, "admin", "admin", "shop", "checkout", "clerk", "reviewer", "report", "read", "warehouse", "stock")
	replicas := stack.ForTest(t, stack.Plan{Flags: []string{"--api-keys-file", keys}}).Replicas
	walkRoutes(t, replicas[0], map[string]string{
		"shop": `GET /v1/(products|coupons|calendars|orders|claims|bookings)(/1)?|GET /v1/calendars/1/slots|` +
			`POST /v1/(orders|orders/1/(confirm|cancel|extend|returns)|coupons/1/claims|claims/1/redeem|calendars/1/bookings|bookings/1/(cancel|reschedule))`,
		"clerk":     `GET /v1/(calendars|bookings)(/1)?|GET /v1/calendars/1/slots|POST /v1/bookings/1/(reviews|complete)`,
		"report":    `GET .*`,
		"warehouse": `GET .*|POST /v1/(products|products/1/adjustments|adjustments)`,
	})
	for _, route := range []string{"GET /v1/order-rate", "GET /v1/locks"} {
		expect(t, http.StatusOK, replicas[0], "admin", route, "")
	}
}

func TestEveryLockdRouteNeedsAKeyAndEveryNameItsPrefix(t *testing.T) {
	t.Parallel()
	keys := keysFile(t, "admin", "admin", "cron", "prefix=jobs/ prefix=night%20shift", "mail", "prefix=mail/")
	replicas, err := cluster.ForTest(t).Lockd(t.Context(), 1, "--api-keys-file", keys, "--lock-ttl", "10m")
	must.OK(t, err)
	p := replicas[0]
	walkRoutes(t, p, map[string]string{"cron": `POST /v1/leases(/1/renew)?|DELETE /v1/leases/1|GET /v1/locks?`})

	for _, c := range []struct {
		name, names string
		want        int
	}{
		{"mail", `"mail/queue"`, 201},
		{"cron", `"jobs/a", "night shift"`, 201},
		{"cron", `"jobs/b", "mail/other"`, 403},
		{"cron", `"mail/queue"`, 403}, // and not 409, which names the holder
		{"cron", `"jobs"`, 403},
		{"admin", `"anything"`, 201},
	} {
		expect(t, c.want, p, c.name, "POST /v1/leases", `{"names": [`+c.names+`]}`)
	}
	for name, want := range map[string][]string{
		"mail": {"mail/queue"}, "cron": {"jobs/a", "night shift"}, "admin": {"anything", "jobs/a", "mail/queue", "night shift"},
	} {
		var list struct{ Locks []struct{ Name string } }
		_, answer := ask(t, p, name, "GET /v1/locks", "")
		must.OK(t, json.Unmarshal([]byte(answer), &list))
		if !slices.EqualFunc(list.Locks, want, func(l struct{ Name string }, name string) bool { return l.Name == name }) {
			t.Errorf("%s sees %v, want %v", name, list.Locks, want)
		}
	}
}

func TestIdempotencyKeysBelongToACallerAndOutliveItsSecret(t *testing.T) {
	t.Parallel()
	keys := "shop " + secretOf("old") + " admin, shop " + secretOf("new") + " checkout, till " + secretOf("till") + " checkout"
	replicas := stack.ForTest(t, stack.Plan{Flags: []string{"--api-keys", keys}}).Replicas
	expect(t, http.StatusCreated, replicas[0], "old", "POST /v1/products", `{"id": "a", "name": "A", "stock": 9}`)
	order := func(name string) (*inventoryclient.Order, error) {
		client := shop.NewClientAs(secretOf(name), replicas[0].Addr)
		basket := inventoryclient.NewOrder{Items: []inventoryclient.Line{{ProductID: "a", Quantity: 1}}}
		return client.PlaceOrder(t.Context(), basket, inventoryclient.WithKey("basket-1"))
	}
	var ids []string
	for _, name := range []string{"old", "new", "till"} {
		placed, err := order(name)
		must.OK(t, err)
		ids = append(ids, placed.ID)
	}
	if ids[0] != ids[1] || ids[0] == ids[2] {
		t.Errorf("the old secret, the new one and another caller got the orders %v", ids)
	}
	_, err := order("stranger")
	must.Is(t, err, inventoryclient.ErrUnauthorized)
}

//go:build !short

package monitoring

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	_ "modernc.org/sqlite"

	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// scrapeEveryOutcome returns the series of an inventory and a lockd that have given
// every answer that is watched for. A code has no series until it has been answered.
func scrapeEveryOutcome(t *testing.T) (series []string) {
	c, database := cluster.ForTest(t), filepath.Join(t.TempDir(), "inventory.db")
	redis, err := c.Redis(t.Context(), 1)
	must.OK(t, err)
	flags := []string{"--lock-backend=redis", "--lock-endpoints=" + redis[0].Addr, "--request-timeout=1s"}
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	webhooks := fmt.Sprintf("--webhooks=[{url: %q, secret: whsec_%s}]", receiver.URL, strings.Repeat("A", 32))
	inventories, err := c.Inventory(t.Context(), 1, append(flags, "--db-dsn="+database, webhooks)...)
	must.OK(t, err)
	lockds, err := c.Lockd(t.Context(), 1, append(flags, "--max-waiters=1")...)
	must.OK(t, err)
	inventory, lockd := service{t, inventories[0].Addr}, service{t, lockds[0].Addr}

	const order = `{"items": [{"product_id": "kettle", "quantity": 1}]}`
	inventory.provoke("already_exists", "/v1/products", `{"id": "kettle", "name": "Kettle", "stock": 9000}`)
	inventory.provoke("sold_out", "/v1/orders", `{"items": [{"product_id": "kettle", "quantity": 9001}]}`)

	lockd.provoke("ok", "/v1/leases", `{"names": ["product/kettle"], "wait_ms": 10000, "ttl_ms": 600000}`)
	inventory.provoke("busy", "/v1/orders", order)
	lockd.crowd(`{"names": ["product/kettle"], "wait_ms": 600000}`)
	lockd.provoke("ok", "/v1/locks/force-release", `{"name": "product/kettle"}`)
	lockd.provoke("lease_lost", "/v1/leases/unknown/renew", "")

	must.Await(t, "the webhook's metrics", func() bool { return strings.Contains(strings.Join(inventory.scrape(), ""), "inventory_webhook_") })
	blockWrites(t, database)
	inventory.provoke("outcome_unknown", "/v1/products", `{"id": "teapot", "name": "Teapot", "stock": 1}`)

	redis[0].Kill()
	inventory.provoke("unavailable", "/v1/orders", order)
	lockd.provoke("unavailable", "/v1/leases", `{"names": ["report"]}`)

	for _, s := range []service{inventory, lockd, panicking(t, "inventory"), panicking(t, "lockd")} {
		series = append(series, s.scrape()...)
	}
	return series
}

// blockWrites keeps SQLite's write lock until the test ends.
func blockWrites(t *testing.T, database string) {
	db, err := sql.Open("sqlite", "file:"+database+"?_txlock=immediate&_pragma=busy_timeout(60000)")
	must.OK(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.BeginTx(t.Context(), nil)
	must.OK(t, err)
}

// panicking returns the services' router after a panic, which no request to a real
// route can bring about.
func panicking(t *testing.T, name string) service {
	api := httpapi.New(httpapi.NewFront(name, slog.New(slog.DiscardHandler)), "")
	huma.Post(api, "/v1/panic", func(context.Context, *struct{}) (*struct{}, error) { panic("a bug") })
	server := httptest.NewServer(api.Adapter())
	t.Cleanup(server.Close)
	s := service{t, server.Listener.Addr().String()}
	s.provoke("internal", "/v1/panic", "")
	return s
}

type service struct {
	t    *testing.T
	addr string
}

// provoke posts until the answer has the code.
func (s service) provoke(code, path, body string) {
	s.t.Helper()
	must.Eventually(s.t, func() error {
		if got := s.post(s.t.Context(), path, body); got != code {
			return fmt.Errorf("POST %s answers %s, want %s", path, got, code)
		}
		return nil
	})
}

// crowd sends two waiters to a lockd that has room for one.
func (s service) crowd(acquire string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	var waiters sync.WaitGroup
	defer waiters.Wait()
	defer cancel()
	codes := make(chan string, 2)
	for range cap(codes) {
		waiters.Go(func() { codes <- s.post(ctx, "/v1/leases", acquire) })
	}
	if code := <-codes; code != "busy" {
		s.t.Fatalf("a waiter too many got %s, want busy", code)
	}
}

// post returns the answer's code, or why there is none.
func (s service) post(ctx context.Context, path, body string) string {
	answer, err := shop.Ask(ctx, s.addr, "POST "+path, body)
	if err != nil {
		return err.Error()
	}
	if answer.Status < http.StatusMultipleChoices {
		return "ok"
	}
	return cmp.Or(answer.Code, answer.String())
}

// scrape returns the service's series, with the labels that Prometheus gives a target.
func (s service) scrape() (series []string) {
	metrics, err := shop.Ask(s.t.Context(), s.addr, "GET /metrics", "")
	must.OK(s.t, err)
	for line := range strings.Lines(metrics.Body) {
		if !strings.HasPrefix(line, "#") {
			name, labels, _ := strings.Cut(line[:strings.LastIndex(line, " ")], "{")
			series = append(series, fmt.Sprintf(`%s{job="any",namespace="shop",instance=%q,%s`, name, s.addr, cmp.Or(labels, "}")))
		}
	}
	return series
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/lockstock/lockstock/inventory/internal/load"
	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// replicas returns the URLs of n that share a database.
func replicas(t *testing.T, n int, flags ...string) string {
	t.Helper()
	s := stack.ForTest(t, stack.Plan{Replicas: n, Flags: flags})
	return "http://" + strings.Join(s.Addrs, ",http://")
}

// meddle returns a proxy to a replica, which has yet to be started. It hands orders to meddler.
func meddle(t *testing.T, replica string, meddler func(http.ResponseWriter, *http.Request, http.Handler)) *httptest.Server {
	pass := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(replica)))
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/v1/orders" {
			meddler(w, r, pass)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy
}

// withOthers returns the flags of a sale of 10 units to 20 buyers, in which other callers leave
// them 3 more, and add 3 when it is too late. The buyers who are lied to are told that they bought.
func withOthers(t *testing.T, replica, secret string, liedTo []int64) (flags string) {
	ctx, client := t.Context(), must.Get(inventoryclient.New(inventoryclient.Config{URLs: []string{replica}, APIKey: secret}))
	var buyers atomic.Int64
	proxy := meddle(t, replica, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		body := must.Get(io.ReadAll(r.Body))
		var order inventoryclient.NewOrder
		if err := json.Unmarshal(body, &order); err != nil {
			t.Error(err)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		id, one, buyer := order.Items[0].ProductID, order.Items, buyers.Add(1)
		switch buyer {
		case 3:
			product := must.Get(client.Products().Get(ctx, id))
			count := inventoryclient.AdjustmentLine{ProductID: id, OnHand: new(product.Stock - 1), AsOfVersion: product.Version}
			must.Get(client.AdjustMany(ctx, inventoryclient.Adjustments{Lines: []inventoryclient.AdjustmentLine{count}}))
			must.Get(client.Products().Adjust(ctx, id, inventoryclient.Adjustment{Delta: 5}))
		case 5:
			must.Get(client.PlaceOrder(ctx, inventoryclient.NewOrder{UserID: "ann", Items: one}))
			must.Get(client.PlaceOrder(ctx, inventoryclient.NewOrder{Items: one, HoldSeconds: 600}))
			earliest := must.Get(shop.Collect(client.Orders(ctx, inventoryclient.OrderFilter{ProductID: id})))[0]
			must.Get(client.ReturnItems(ctx, earliest.ID, inventoryclient.Return{Items: one, Restock: true}))
		}
		if slices.Contains(liedTo, buyer) {
			w.WriteHeader(http.StatusCreated)
			return
		}
		answer := httptest.NewRecorder()
		pass.ServeHTTP(answer, r)
		if buyer == 20 {
			must.Get(client.Products().Adjust(ctx, id, inventoryclient.Adjustment{Delta: 3}))
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // a buyer that has gone is counted as failed
	})
	proxy.Start()
	return "--buyers 20 --stock 10 --concurrency 1 --server " + proxy.URL
}

func runLoad(ctx context.Context, stderr io.Writer, flags string) (string, error) {
	return execute(ctx, stderr, strings.Fields("load "+flags)...)
}

// wantSale checks that the command fails unless the verdict is consistent, and that it draws
// no progress into a file.
func wantSale(ctx context.Context, t *testing.T, want load.Verdict, flags string) (report *load.Report) {
	t.Helper()
	stderr := must.Get(os.Create(filepath.Join(t.TempDir(), "stderr")))
	defer stderr.Close()
	out, err := runLoad(ctx, stderr, "--json "+flags)
	if json.Unmarshal([]byte(out), &report) != nil || report.Verdict != want || (err == nil) != (want == load.Consistent) {
		t.Fatalf("got %s and the error %v, want %s", out, err, want)
	}
	must.Equal(t, "standard error", must.Read(t, stderr.Name()), "")
	return report
}

func wantCounts(t *testing.T, report *load.Report, sold, refused, failed int64) {
	t.Helper()
	if want := (load.Counts{Total: sold + refused + failed, Sold: sold, Refused: refused, Failed: failed}); report.Counts != want {
		t.Errorf("want %v, got\n%v", want, report)
	}
}

func TestLoadCatchesAStrategyThatOversells(t *testing.T) {
	servers := replicas(t, 2, "--strategy", "unsafe-none", "--allow-unsafe", "--batch-max", "1")
	report := wantSale(t.Context(), t, load.Oversold, "--buyers 200 --stock 5 --concurrency 64 --server "+servers)
	if report.Sold <= 5 || len(report.Findings) != 1 {
		t.Errorf("got\n%v", report)
	}
}

func TestLoadAgainstReplicasThatWork(t *testing.T) {
	const secret = "only-for-this-test"
	servers := replicas(t, 2, "--api-keys", "ops "+secret+" admin")
	first, _, _ := strings.Cut(servers, ",")
	t.Setenv("INVENTORY_API_KEY", secret)

	t.Run("sells exactly the stock", func(t *testing.T) {
		wantCounts(t, wantSale(t.Context(), t, load.Consistent, "--buyers 300 --products 3 --concurrency 16 --server "+servers), 150, 150, 0)
	})
	t.Run("runs for a duration, on more products than one list holds", func(t *testing.T) {
		report := wantSale(t.Context(), t, load.Consistent, "--duration 200ms --rate 100 --products 120 --skew 1 --concurrency 4 --server "+servers)
		wantCounts(t, report, 20, 0, 0)
	})
	t.Run("shows progress on a terminal, and then a table", func(t *testing.T) {
		screen, terminal, err := pty.Open()
		must.OK(t, err)
		defer screen.Close()
		drawn := make(chan []byte)
		go func() {
			text, _ := io.ReadAll(screen) // which ends in an error, when the terminal closes
			drawn <- text
		}()
		table, err := runLoad(t.Context(), terminal, "--buyers 10 --concurrency 2 --server "+servers)
		terminal.Close()
		if bar := string(<-drawn); err != nil || !strings.Contains(bar, " sold, ") || !strings.Contains(table, "Verdict  consistent") {
			t.Errorf("got the bar %q, the error %v and\n%s", bar, err, table)
		}
	})
	t.Run("says that a key is wrong", func(t *testing.T) {
		_, err := runLoad(t.Context(), io.Discard, "--api-key not-the-secret --server "+servers)
		must.Fail(t, "a wrong key", err, "401")
	})
	t.Run("buys once though the first answer is lost, over TLS", func(t *testing.T) {
		var seen sync.Map
		proxy := meddle(t, first, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if _, again := seen.LoadOrStore(r.Header.Get("Idempotency-Key"), true); !again {
				w.WriteHeader(http.StatusBadGateway)
				w = httptest.NewRecorder()
			}
			pass.ServeHTTP(w, r)
		})
		proxy.StartTLS()
		ca := must.Write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
		report := wantSale(t.Context(), t, load.Consistent, "--buyers 20 --stock 100 --concurrency 4 --server-tls-ca "+ca+" --server "+proxy.URL)
		if wantCounts(t, report, 20, 0, 0); report.Retries < 20 {
			t.Errorf("got %d retries", report.Retries)
		}
	})
	t.Run("moves on from a failing server, and gives up if there is no other", func(t *testing.T) {
		proxy := meddle(t, first, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
		proxy.Start()
		wantCounts(t, wantSale(t.Context(), t, load.Consistent, "--buyers 4 --concurrency 1 --server "+proxy.URL+","+first), 2, 2, 0)
		wantCounts(t, wantSale(t.Context(), t, load.Inconclusive, "--buyers 4 --concurrency 4 --patience 3s --server "+proxy.URL), 0, 0, 4)
	})
	t.Run("counts a stall against every buyer that was due in it", func(t *testing.T) {
		var stall sync.Once
		proxy := meddle(t, first, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			stall.Do(func() { time.Sleep(time.Second) })
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		if report := wantSale(t.Context(), t, load.Consistent, "--buyers 20 --rate 100 --concurrency 1 --server "+proxy.URL); report.Latency.P50 < 800 {
			t.Errorf("all were due in the first 200 ms of a stall of a second, but got\n%v", report)
		}
	})
	t.Run("allows for what others do during the sale", func(t *testing.T) {
		flags := withOthers(t, first, secret, nil)
		wantCounts(t, wantSale(t.Context(), t, load.Consistent, flags), 13, 7, 0)
	})
	t.Run("finds a lost order among what others do", func(t *testing.T) {
		report := wantSale(t.Context(), t, load.Inconsistent, withOthers(t, first, secret, []int64{2}))
		must.Contain(t, "the findings", strings.Join(report.Findings, ""), "has lost sales")
	})
	t.Run("finds an oversell among what others do", func(t *testing.T) {
		wantSale(t.Context(), t, load.Oversold, withOthers(t, first, secret, []int64{16, 17, 18, 19}))
	})
	t.Run("reports on those who came, when interrupted", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		proxy := meddle(t, first, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			interrupt()
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		wantCounts(t, wantSale(ctx, t, load.Consistent, "--duration 1m --concurrency 1 --server "+proxy.URL), 1, 0, 0)
	})
}

func TestLoadNamesABadSetting(t *testing.T) {
	server := "--patience 1s --server http://" + must.Get(cluster.ForTest(t).ReserveAddr())
	for flags, want := range map[string]string{
		"":                          "--server is missing",
		"--server shop":             "http://host:port",
		server + " --buyers 0":      "never end",
		server + " --buyers -1":     "--buyers",
		server + " --duration -1s":  "--duration",
		server + " --products 0":    "--products",
		server + " --stock -1":      "--stock",
		server + " --skew NaN":      "--skew",
		server + " --concurrency 0": "--concurrency",
		server + " --rate -5":       "--rate",
		server + " --patience 0s":   "--patience",
		server:                      "connection refused",
	} {
		_, err := runLoad(t.Context(), io.Discard, flags)
		must.Fail(t, flags, err, want)
	}
}

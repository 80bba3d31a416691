package main

import (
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
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/lockstock/lockstock/inventory/internal/load"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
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
		if r.URL.Path == "/v1/orders" {
			meddler(w, r, pass)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy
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

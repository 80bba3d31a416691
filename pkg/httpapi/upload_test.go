package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

// pipes is a listener whose connections are in memory, so that a write returns once the
// server has read it, and a test's clock stands still meanwhile.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return new(net.TCPAddr) }

func serveEcho(tb testing.TB) pipes {
	listener, server := make(pipes), &http.Server{Handler: echo()}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	tb.Cleanup(func() {
		server.Close()
		time.Sleep(time.Second) // net/http waits before it closes a connection with a body unread
	})
	return listener
}

// begin sends a request's head, and the start of its body.
func (p pipes) begin(head, body string) net.Conn {
	client, server := net.Pipe()
	p <- server
	fmt.Fprint(client, head, body)
	return client
}

func head(route, framing string) string {
	return route + " HTTP/1.1\r\nHost: localhost\r\n" + framing + "\r\n\r\n"
}

func declaring(length int) string {
	return head("POST /v1/orders", fmt.Sprint("Content-Length: ", length))
}

func spaces(n int) string { return strings.Repeat(" ", n) }

func expect(tb testing.TB, conn net.Conn, status int) {
	tb.Helper()
	defer conn.Close()
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must.OK(tb, err)
	defer res.Body.Close()
	if body, err := io.ReadAll(res.Body); err != nil || res.StatusCode != status {
		tb.Fatalf("got %d %.200s (%v), want %d", res.StatusCode, body, err, status)
	}
}

var largeOrder = `{"items": [` + fill(14_000, `{"id": "`+strings.Repeat("x", 130)+`"}`) + `]}`

func (p pipes) order(tb testing.TB) {
	tb.Helper()
	expect(tb, p.begin(declaring(len(largeOrder)), largeOrder), http.StatusOK)
}

func TestStalledUploadsMakeNobodyBusy(t *testing.T) {
	for name, c := range map[string]struct {
		head          string
		sent, uploads int

		oldestGets int
	}{
		"before the body":            {declaring(maxBody), 0, 2, http.StatusRequestTimeout},
		"near the end":               {declaring(maxBody), maxBody - 1, 2, http.StatusRequestTimeout},
		"between chunks":             {head("POST /v1/orders", "Transfer-Encoding: chunked") + "10000\r\n", 0x10000, 2, http.StatusRequestTimeout},
		"to a route that reads none": {head("GET /v1/orders", "Content-Length: 100"), 1, requestsAtOnce + 1, http.StatusRequestTimeout},
		"more than the requests":     {declaring(100), 1, requestsAtOnce + 1, http.StatusRequestTimeout},
		"more bytes than have room":  {declaring(maxBody), maxBody - 1, 17, http.StatusServiceUnavailable},
		"more bodies than have room": {declaring(100), 1, 1025, http.StatusServiceUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := serveEcho(t)
				var stalled []net.Conn
				for range c.uploads {
					stalled = append(stalled, server.begin(c.head, spaces(c.sent)))
					synctest.Wait()
				}
				start := time.Now()
				server.order(t)
				must.Equal(t, "the order's wait", time.Since(start), 0)
				expect(t, stalled[0], c.oldestGets)
				expect(t, stalled[c.uploads-1], http.StatusRequestTimeout)
			})
		})
	}
}

func TestASlowUploadIsServedAndGivesItsRoomBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rest = `{"items": []}`
		server := serveEcho(t)
		slow := server.begin(declaring(maxBody), spaces(maxBody-len(rest)))
		for range 20 {
			expect(t, server.begin(declaring(maxBody), spaces(maxBody-len(rest))+rest), http.StatusOK)
		}
		time.Sleep(4 * time.Second)
		fmt.Fprint(slow, rest)
		expect(t, slow, http.StatusOK)
	})
}

func TestClientsThatReadNoAnswerGiveTheirPlacesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serveEcho(t)
		for range requestsAtOnce {
			server.begin(head("GET /v1/orders", "Accept: */*"), "")
		}
		synctest.Wait()
		expect(t, server.begin(declaring(2), "{}"), http.StatusServiceUnavailable)
		time.Sleep(31 * time.Second)
		server.order(t)
	})
}

func TestARequestOutlivesTheTimeForItsBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serveEcho(t)
		for _, route := range []string{"POST /v1/waits", "DELETE /v1/waits"} { // the second reads no body
			expect(t, server.begin(head(route, "Content-Length: 1"), "1"), http.StatusNoContent)
		}
	})
}

func BenchmarkOrderBesideStalledUploads(b *testing.B) {
	for _, uploads := range []int{20, 200} {
		b.Run(fmt.Sprint(uploads), func(b *testing.B) {
			server := serveEcho(b)
			for range uploads {
				server.begin(declaring(maxBody), spaces(maxBody-1))
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			for b.Loop() {
				server.order(b)
			}
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-held")
		})
	}
}

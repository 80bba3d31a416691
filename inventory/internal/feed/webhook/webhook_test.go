package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestAMessageTakesWhatFitsAndEndsAtItsLastEvent(t *testing.T) {
	const endOfPage = 99
	for _, c := range []struct {
		sizes  []int
		events int
		next   int64
	}{
		{nil, 0, endOfPage},
		{[]int{10, 10, 10}, 3, endOfPage},
		{[]int{40_000, 40_000, 40_000, 10}, 2, 2},
		{[]int{2 * maxBytes, 10}, 1, 1},
	} {
		page := feed.Page{Next: store.Cursor{Position: endOfPage}}
		for i, size := range c.sizes {
			data := fmt.Appendf(nil, `{"reason":%q}`, strings.Repeat("x", size))
			page.Events = append(page.Events, feed.Event{Data: data, Cursor: store.Cursor{Position: int64(i + 1)}.String()})
		}
		m, err := newMessage(page)
		must.OK(t, err)
		var body struct{ Events []json.RawMessage }
		must.OK(t, json.Unmarshal(m.body, &body))
		must.Equal(t, fmt.Sprint("events, count and cursor for ", c.sizes), fmt.Sprint(len(body.Events), m.events, m.next.Position), fmt.Sprint(c.events, c.events, c.next))
	}
}

// postTo returns the error of a message to a URL that has secrets in it.
func postTo(t *testing.T, origin string, timeout time.Duration) error {
	t.Helper()
	url := strings.Replace(origin, "://", "://shop:hunter2@", 1) + "/hunter2?token=hunter2"
	e, err := NewEndpoint(Settings{URL: url, Secrets: []string{"whsec_" + strings.Repeat("A", 32)}}, timeout)
	must.OK(t, err)
	defer e.transport.CloseIdleConnections()
	err = e.post(t.Context(), message{body: []byte("{}")})
	must.Omit(t, "the error", fmt.Sprint(err), "hunter2")
	return err
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestFailuresAreNamedWithoutTheURLOrTheAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		"HTTP/1.1 404 $URL\r\n\r\n$URL":                                       "answered 404 Not Found",
		"HTTP/1.1 302 Found\r\nLocation: $URL\r\n\r\n":                        "302 Found, and redirects are not followed",
		"HTTP/1.1 307 Elsewhere\r\nLocation: $URL\r\n\r\n":                    "307 Temporary Redirect, and redirects are not followed",
		"HTTP/1.1 200 OK\r\nLong: " + strings.Repeat("x", 1<<17) + "\r\n\r\n": "not valid HTTP",
		"POST $URL HTTP/1.1\r\n\r\n":                                          "not valid HTTP",
		"":                                                                    "hung up",
	} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, strings.ReplaceAll(answer, "$URL", r.RequestURI))
				conn.Close()
			}
		})
		must.Fail(t, fmt.Sprintf("%.40q", answer), postTo(t, server.URL, must.Patience), want)
	}

	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	must.Fail(t, "silence", postTo(t, silent.URL, 50*time.Millisecond), "did not answer within 50ms")
	must.Fail(t, "no TLS", postTo(t, strings.Replace(silent.URL, "http", "https", 1), must.Patience), "does not speak TLS")

	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	must.Fail(t, "an unknown CA", postTo(t, untrusted.URL, must.Patience), "certificate")
	untrusted.Close()
	must.Fail(t, "a closed port", postTo(t, untrusted.URL, must.Patience), "connection refused")
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		must.Equal(t, "the request", user+":"+password+" "+r.RequestURI, "shop:hunter2 /hunter2?token=hunter2")
		for range 256 { // which is more than the sockets' buffers hold
			if _, err := w.Write(make([]byte, 1<<20)); err != nil {
				return
			}
		}
		t.Error("the whole answer was read")
	})
	must.OK(t, postTo(t, server.URL, must.Patience))
}

package httpapi

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/tests/must"
)

func TestRequestsPastTheBoundsAreShedAndTheRestEndInTime(t *testing.T) {
	const timeout = 10 * time.Second
	text := func(n int) io.Reader { return strings.NewReader(`"` + strings.Repeat("x", n) + `"`) }
	chunked := func(n int) io.Reader { return io.MultiReader(text(n)) }
	padded := func(n int) io.Reader { return io.MultiReader(text(n), strings.NewReader(spaces(1_000_000))) }
	for name, c := range map[string]struct {
		body     func(int) io.Reader
		size     int
		admitted int
	}{
		"small":         {text, 100, 5},
		"small chunked": {chunked, 100, 5},
		"small padded":  {padded, 100, 5},
		"large":         {text, 600_000, 3},
		"large chunked": {chunked, 600_000, 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := New(NewFront("test", slog.New(slog.DiscardHandler)), "", Bound(timeout, 5))
				AddProbes(api, func(context.Context) error { return nil })
				huma.Post(api, "/v1/wait", func(ctx context.Context, in *Body[string]) (*Body[int], error) {
					<-ctx.Done()
					return &Body[int]{len(in.Body)}, nil
				})
				send := func(method, path string, body io.Reader) *httptest.ResponseRecorder {
					answer := httptest.NewRecorder()
					api.Adapter().ServeHTTP(answer, httptest.NewRequest(method, path, body))
					return answer
				}

				start, answers := time.Now(), make(chan *httptest.ResponseRecorder)
				for range c.admitted {
					go func() { answers <- send(http.MethodPost, "/v1/wait", c.body(c.size)) }()
				}
				synctest.Wait()
				shed := send(http.MethodPost, "/v1/wait", c.body(c.size))
				if shed.Code != http.StatusServiceUnavailable || shed.Header().Get("Retry-After") == "" || !strings.Contains(shed.Body.String(), `"busy"`) {
					t.Errorf("one more got %d %s, want 503 busy with Retry-After", shed.Code, shed.Body)
				}
				must.Equal(t, "a probe's status", send(http.MethodGet, "/healthz", nil).Code, http.StatusOK)
				for range c.admitted {
					must.Equal(t, "the length that the handler answered", strings.TrimSpace((<-answers).Body.String()), strconv.Itoa(c.size))
				}
				if took := time.Since(start); took >= timeout {
					t.Errorf("the answers took %v", took)
				}
			})
		})
	}
}

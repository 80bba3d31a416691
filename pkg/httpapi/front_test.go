package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/tests/must"
)

type testService struct {
	http.Handler
	log strings.Builder
}

// newTestService has one route, which refuses the id "gone".
func newTestService(local bool) *testService {
	s := new(testService)
	front := NewFront("test", slog.New(slog.NewJSONHandler(&s.log, nil)))
	front.Local, front.LogRate = local, 3
	api := New(front, "")
	type thing struct {
		ID string `path:"id"`
	}
	huma.Post(api, "/v1/things/{id}", func(_ context.Context, in *thing) (*struct{}, error) {
		if in.ID == "gone" {
			return nil, RetryLater("unavailable", "")
		}
		return &struct{}{}, nil
	})
	s.Handler = api.Adapter()
	return s
}

// do sends "METHOD URL" with headers as names and values in turn.
func (s *testService) do(request string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	req, res := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	s.ServeHTTP(res, req)
	return res
}

func TestPagesOfOtherOriginsCannotDriveAService(t *testing.T) {
	for _, c := range []struct {
		host, origin, site string
		local, remote      int
	}{
		{"127.0.0.1:8080", "", "", 204, 204},
		{"[::1]:8080", "", "", 204, 204},
		{"upstream", "", "", 204, 204},
		{"shop.LOCALHOST", "", "", 204, 204},
		{"localhost:8080", "http://localhost:8080", "same-origin", 204, 204},
		{"localhost:8080", "http://localhost:3000", "same-site", 403, 403},
		{"localhost:8080", "https://other.example", "cross-site", 403, 403},
		{"localhost:8080", "https://other.example", "", 403, 403},
		{"localhost:8080", "null", "", 403, 403},
		{"rebound.example:8080", "http://rebound.example:8080", "", 403, 204},
		{"127.0.0.1.rebound.example", "", "", 403, 204},
	} {
		for local, want := range map[bool]int{true: c.local, false: c.remote} {
			res := newTestService(local).do("POST http://"+c.host+"/v1/things/a", "Origin", c.origin, "Sec-Fetch-Site", c.site)
			if res.Code != want {
				t.Errorf("%+v, local %t: got %d %s", c, local, res.Code, res.Body)
			}
		}
	}
}

func TestRequestIDIsInTheAnswerAndTheLog(t *testing.T) {
	for sent, kept := range map[string]bool{`trace-"42"`: true, "": false, "two words": false, strings.Repeat("x", 129): false} {
		s := newTestService(false)
		id := s.do("POST /v1/things/a-secret", requestIDHeader, sent).Header().Get(requestIDHeader)
		if id == "" || (id == sent) != kept {
			t.Errorf("sent %q, and got %q", sent, id)
		}
		if log := s.log.String(); !strings.Contains(log, `"request_id":"`+strings.ReplaceAll(id, `"`, `\"`)+`"`) || strings.Contains(log, "a-secret") {
			t.Errorf("request %q was logged as %s", id, log)
		}
	}
}

func TestEveryAnswerIsCountedWithBoundedLabelsAndLogging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newTestService(false)
		for _, id := range "abcdefg" {
			s.do("POST /v1/things/" + string(id))
			s.do(strings.ToUpper(string(id)) + " /" + string(id))
		}
		s.do("POST /v1/things/gone")
		left, hangUp := context.WithCancel(t.Context())
		hangUp()
		s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(left, http.MethodPost, "/v1/things/gone", nil))

		var got []string
		for line := range strings.Lines(s.do("GET /metrics").Body.String()) {
			if strings.HasPrefix(line, "test_requests_total") {
				got = append(got, line)
			}
		}
		const want = `test_requests_total{code="hung_up",route="POST /v1/things/:id"} 1
test_requests_total{code="not_found",route="none"} 7
test_requests_total{code="ok",route="POST /v1/things/:id"} 7
test_requests_total{code="unavailable",route="POST /v1/things/:id"} 1
`
		must.Match(t, "the counts of requests", strings.Join(got, ""), want)
		if log := s.log.String(); strings.Count(log, `"INFO"`) != 3 || strings.Count(log, `"WARN"`) != 1 {
			t.Errorf("want 3 routine lines and the failure, got\n%s", log)
		}
	})
}

package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/api/console"
	"github.com/lockstock/lockstock/tests/must"
)

func ask(t *testing.T, route, etag string) *httptest.ResponseRecorder {
	t.Helper()
	method, target, _ := strings.Cut(route, " ")
	req, res := httptest.NewRequestWithContext(t.Context(), method, target, nil), httptest.NewRecorder()
	req.Header.Set("If-None-Match", etag)
	console.Before(http.NotFoundHandler()).ServeHTTP(res, req)
	return res
}

func TestFilesComeUnderThePolicyAndOnlyOnce(t *testing.T) {
	for route, kind := range map[string]string{"GET /": "html", "GET /console/main.js": "javascript", "HEAD /console/style/theme.css": "css"} {
		header := ask(t, route, "").Header()
		if !strings.Contains(header.Get("Content-Type"), kind) || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has the header %v", route, header)
		}
		must.Equal(t, route+" with its ETag", ask(t, route, header.Get("ETag")).Code, http.StatusNotModified)
	}
}

func TestOtherRequestsReachTheAPIAsTheyAre(t *testing.T) {
	for _, route := range []string{"POST /", "GET /console/", "GET /console/lib", "GET /console/../console.go", "GET /v1/products/a//b"} {
		must.Equal(t, route, ask(t, route, "").Code, http.StatusNotFound)
	}
}

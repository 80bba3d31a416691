package serving

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestProfilesAreOffByDefault(t *testing.T) {
	if s := start(t, Config{}); s.profiler != nil {
		t.Errorf("pprof is on %s", s.profiler.Addr)
	}
}

func TestProfilesAreRefusedBeyondLoopbackEvenWithNoAuth(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "6060"} {
		s, err := Config{Listen: "127.0.0.1:0", NoAuth: true, PprofListen: address}.Start(service)
		if err == nil {
			must.OK(t, s.Close())
		}
		must.Fail(t, address, err, "--pprof-listen")
	}
}

func TestProfilesAreServedOnlyOnTheirOwnPortAndOnlyToLocalhost(t *testing.T) {
	s := start(t, Config{PprofListen: "127.0.0.1:0"})
	get := func(addr, host, path string) (status int, body string) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+addr+"/debug/pprof/"+path, http.NoBody)
		must.OK(t, err)
		req.Host, req.Close = host, true
		res, err := new(http.Transport).RoundTrip(req)
		must.OK(t, err)
		defer res.Body.Close()
		text, err := io.ReadAll(res.Body)
		must.OK(t, err)
		return res.StatusCode, string(text)
	}
	const gzip = "\x1f\x8b"
	for _, c := range []struct {
		host, path string
		status     int
		begins     string
	}{
		{"localhost:6060", "goroutine?debug=1", http.StatusOK, "goroutine profile"},
		{"127.0.0.1:6060", "heap", http.StatusOK, gzip},
		{"[::1]:6060", "profile?seconds=1", http.StatusOK, gzip},
		{"localhost", "cmdline", http.StatusNotFound, "Unknown profile"},
		{"stranger.example", "heap", http.StatusForbidden, "pprof answers only"},
	} {
		if status, body := get(s.profiler.Addr, c.host, c.path); status != c.status || !strings.HasPrefix(body, c.begins) {
			t.Errorf("%s as %s: got %d %.40q", c.path, c.host, status, body)
		}
	}
	if status, _ := get(s.Addr(), "localhost", "heap"); status == http.StatusOK {
		t.Error("the service's own port serves profiles")
	}
}

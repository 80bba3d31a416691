package httplock_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/tests/must"
)

// The conformance suite runs against lockd itself, in lockd/internal/api. These
// tests script the answers that are hard to draw from a real one.

const (
	apiKey  = "secret-api-key-0123"
	leaseID = "secret-lease-id-0123"
	granted = `{"id": "` + leaseID + `", "fence": 7, "ttl_ms": 1000, "waited_ms": 0}`
)

var wantsA = lock.Request{Names: []string{"a"}, TTL: time.Second, Wait: lock.Forever}

// replica returns a server, not yet started, that passes its probes.
func replica(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	mux := http.NewServeMux()
	mux.Handle("/v1/", handler)
	mux.Handle("/whoami", handler)
	mux.Handle("/healthz", answer(http.StatusOK, "{}"))
	mux.Handle("/readyz", answer(http.StatusOK, "{}"))
	server := httptest.NewUnstartedServer(mux)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := replica(t, handler)
	server.Start()
	return server.URL
}

func serveTLS(t *testing.T, cfg *tls.Config, handler http.HandlerFunc) (url string, trust *tls.Config) {
	server := replica(t, handler)
	server.TLS, server.EnableHTTP2 = cfg, true
	server.StartTLS()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server.URL, &tls.Config{RootCAs: roots}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func unasked(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unwanted %s %s", r.Method, r.URL) })
}

func open(t *testing.T, trust *tls.Config, urls ...string) *httplock.Driver {
	t.Helper()
	d, err := httplock.New(httplock.Config{URLs: urls, APIKey: apiKey, TLS: trust})
	must.OK(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

// wantError checks err's words, and that it is ErrUnavailable only if kind is.
func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) ||
		errors.Is(err, lock.ErrUnavailable) != errors.Is(kind, lock.ErrUnavailable) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want %v with %q and no secret", err, kind, words)
	}
}

func TestBadConfigIsNamed(t *testing.T) {
	for want, cfg := range map[string]httplock.Config{
		"no URLs":                     {},
		"number 2 is not of the form": {URLs: []string{"http://localhost:1", "localhost:1"}},
		"number 1 is not of the form": {URLs: []string{"http://me:secret@[oops"}},
		"may not have a user":         {URLs: []string{"http://me:secret@localhost:1"}},
		"a query":                     {URLs: []string{"http://localhost:1?key=secret"}},
		"is not https":                {URLs: []string{"http://localhost:1"}, TLS: new(tls.Config)},
		"line break":                  {URLs: []string{"http://localhost:1"}, APIKey: "secret\n"},
	} {
		_, err := httplock.New(cfg)
		wantError(t, err, nil, want)
	}
}

func TestErrorsNameTheirCauseAndNoSecret(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusBadGateway) }
	for _, c := range []struct {
		handler http.HandlerFunc
		kind    error
		words   string
	}{
		{answer(422, `{"code": "invalid", "detail": "body.ttl_ms: too long"}`), lock.ErrInvalid, "request: body.ttl_ms: too long"},
		{answer(413, `{"code": "too_large", "detail": "over 1 MiB"}`), lock.ErrInvalid, "over 1 MiB"},
		{answer(401, `{"code": "unauthorized"}`), nil, "API key"},
		{answer(404, `{"code": "not_found"}`), nil, "check the URL"},
		{answer(409, `{"code": "lock_held"}`), nil, "not as lockd would"},
		{answer(200, `<html>`), nil, "not as lockd would"},
		{answer(200, `{}`), nil, "not as lockd would"},
		{http.RedirectHandler(unasked(t)+"/v1/", http.StatusTemporaryRedirect).ServeHTTP, nil, "307"},
		{answer(503, `{"code": "busy", "detail": "too many"}`), lock.ErrUnavailable, "too many"},
		{echo, lock.ErrUnavailable, "502"},
		{hangUp, lock.ErrUnavailable, "lockd at"},
	} {
		urls := []string{serve(t, c.handler)}
		if !errors.Is(c.kind, lock.ErrUnavailable) {
			urls = append(urls, unasked(t))
		}
		d := open(t, nil, urls...)
		_, err := d.Renew(t.Context(), leaseID)
		wantError(t, err, c.kind, c.words)
		req := wantsA
		if errors.Is(c.kind, lock.ErrUnavailable) {
			req.Wait = 0 // or it would ask again
		}
		_, err = d.Acquire(t.Context(), req)
		wantError(t, err, c.kind, c.words)
		wantError(t, d.Ping(t.Context()), c.kind, c.words)
	}
}

func TestTLSFailuresAreNamed(t *testing.T) {
	url, trust := serveTLS(t, nil, hangUp)
	spare, _ := serveTLS(t, nil, hangUp)
	wantError(t, open(t, &tls.Config{RootCAs: x509.NewCertPool()}, url, spare).Release(t.Context(), leaseID), nil, "unknown authority")
	_, err := open(t, &tls.Config{RootCAs: x509.NewCertPool()}, url).Acquire(t.Context(), wantsA)
	wantError(t, err, nil, "unknown authority")
	wantError(t, open(t, trust, strings.Replace(unasked(t), "http", "https", 1)).Release(t.Context(), leaseID), nil, "TLS handshake")
	url, trust = serveTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, hangUp)
	for range 10 { // the refusal races with the request
		wantError(t, open(t, trust, url).Release(t.Context(), leaseID), nil, "certificate required")
	}
}

func TestDriverStaysWithTheReplicaThatWorks(t *testing.T) {
	var refusals atomic.Int32
	leaving := serve(t, func(w http.ResponseWriter, r *http.Request) {
		refusals.Add(1)
		answer(503, `{"code": "unavailable"}`)(w, r)
	})
	d := open(t, nil, leaving, serve(t, hangUp), serve(t, answer(201, granted))+"/")
	for range 3 {
		if _, err := d.Acquire(t.Context(), wantsA); err != nil || refusals.Load() != 1 {
			t.Fatalf("got %v after %d refusals, want a grant after 1", err, refusals.Load())
		}
	}
}

func TestRenewalLeavesAReplicaThatLostItsStore(t *testing.T) {
	stuck := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	d := open(t, nil, stuck, serve(t, answer(200, granted)))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := d.Renew(ctx, leaseID)
	wantError(t, err, context.DeadlineExceeded, "")
	if _, err := d.Renew(t.Context(), leaseID); err != nil {
		t.Error(err)
	}
}

func TestAcquireGivesUpOnReplicasThatOnlyPassTheirProbes(t *testing.T) {
	var asked atomic.Int32
	stuck := func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err != nil || asked.Add(1) > 2 {
			t.Errorf("request number %d: %v", asked.Load(), err)
			return
		}
		<-r.Context().Done()
	}
	req := wantsA
	req.Wait = 100 * time.Millisecond
	_, err := open(t, nil, serve(t, stuck), serve(t, stuck)).Acquire(t.Context(), req)
	wantError(t, err, lock.ErrUnavailable, "does not answer")
}

func TestLostAnswersAreNotMistaken(t *testing.T) {
	lost := answer(410, `{"code": "lease_lost"}`)
	must.Equal(t, "a release that was repeated", open(t, nil, serve(t, hangUp), serve(t, lost)).Release(t.Context(), leaseID), nil)
	forcing := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/locks/force-release" {
			hangUp(w, r)
		}
		answer(200, `{"admin": true}`)(w, r)
	})
	wantError(t, open(t, nil, forcing, unasked(t)).ForceRelease(t.Context(), "a"), lock.ErrUnavailable, "")
}

func TestWaitOutlastsLockdsLimit(t *testing.T) {
	var asked atomic.Int32
	d := open(t, nil, serve(t, func(w http.ResponseWriter, r *http.Request) {
		var got struct {
			TTL  int `json:"ttl_ms"`
			Wait int `json:"wait_ms"`
		}
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil || got.TTL != 1001 || got.Wait != 86_400_000 {
			t.Errorf("got %+v, %v, want the TTL rounded up and a day's wait", got, err)
		}
		if asked.Add(1) == 1 {
			answer(409, `{"code": "lock_held", "names": ["a"]}`)(w, r)
			return
		}
		time.Sleep(50 * time.Millisecond)
		answer(201, strings.Replace(granted, `"waited_ms": 0`, `"waited_ms": 50`, 1))(w, r)
	}))
	req, called := wantsA, time.Now()
	req.TTL++
	grant, err := d.Acquire(t.Context(), req)
	if start := grant.Start.Sub(called); err != nil || start < 50*time.Millisecond {
		t.Errorf("got %v and a start %v after the call, want waited_ms counted", err, start)
	}
}

func TestGrantThatCrossesACancellationIsReleased(t *testing.T) {
	for _, secure := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		var released atomic.Bool
		returned := make(chan struct{})
		handler := func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				released.Store(r.URL.Path == "/v1/leases/"+leaseID)
				return
			}
			if _, err := io.ReadAll(r.Body); err != nil {
				t.Error(err)
			}
			cancel()
			<-r.Context().Done()
			<-returned
			answer(201, granted)(w, r)
		}
		url, trust := serveTLS(t, nil, handler)
		if !secure {
			url, trust = serve(t, handler), nil
		}

		d := open(t, trust, url)
		_, err := d.Acquire(ctx, wantsA)
		close(returned)
		wantError(t, err, context.Canceled, "")
		if err := d.Close(); err != nil || !released.Load() {
			t.Errorf("%s: Close returned %v, and released is %v", url, err, released.Load())
		}
	}
}

func TestListFollowsTheCursor(t *testing.T) {
	pages := map[string]string{"": `{"locks": [{"name": "a&1"}], "next_cursor": "+"}`, "+": `{"locks": [{"name": "a&2"}]}`}
	d := open(t, nil, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("prefix") == "a&" {
			fmt.Fprint(w, pages[r.FormValue("cursor")])
		}
	}))
	if locks, err := d.List(t.Context(), "a&"); err != nil || len(locks) != 2 || locks[1].Name != "a&2" {
		t.Errorf("got %v, %v, want both pages", locks, err)
	}
	_, err := open(t, nil, serve(t, answer(200, pages[""]))).List(t.Context(), "")
	wantError(t, err, nil, "does not advance")
}

//go:build !short

package clients

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// A call is a kind of request to lockd.
type call int

const (
	probing call = iota
	acquiring
	renewing
	releasing
)

func callOf(r *http.Request) call {
	switch {
	case r.Method == http.MethodGet:
		return probing
	case r.Method == http.MethodDelete:
		return releasing
	case strings.HasSuffix(r.URL.Path, "/renew"):
		return renewing
	}
	return acquiring
}

// A fault handles a request in lockd's place, and may pass it on.
type fault func(w http.ResponseWriter, r *http.Request, lockd http.Handler)

// loseAnswer lets lockd act, and then breaks the connection.
func loseAnswer(_ http.ResponseWriter, r *http.Request, lockd http.Handler) {
	lockd.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// stallBody sends headers, and then nothing.
func stallBody(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	w.Header().Set("Content-Length", "100")
	_ = http.NewResponseController(w).Flush() // the client may have gone
	<-r.Context().Done()
}

// timeOut is a load balancer that allows a request a moment only.
func timeOut(w http.ResponseWriter, r *http.Request, lockd http.Handler) {
	ctx, cancel := context.WithTimeout(r.Context(), 100*time.Millisecond)
	defer cancel()
	lockd.ServeHTTP(httptest.NewRecorder(), r.WithContext(ctx))
	http.Error(w, "<html>no answer to "+r.URL.Path, http.StatusGatewayTimeout)
}

// answer is some other service.
func answer(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the client may have gone
	}
}

// A proxy stands between a client and a lockd, under a base path.
type proxy struct {
	url string
	s   *scene

	mu       sync.Mutex
	faults   map[call][]fault
	begun    map[call]int
	answered map[call]int // by lockd, with a success
	failed   map[call]int // because lockd was down
}

func (s *scene) proxy(lockd *cluster.Process) *proxy {
	p := &proxy{s: s, faults: map[call][]fault{}, begun: map[call]int{}, answered: map[call]int{}, failed: map[call]int{}}
	forward := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(urlOf(lockd))))
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.ModifyResponse = func(res *http.Response) error {
		if res.StatusCode < http.StatusMultipleChoices {
			p.count(p.answered, res.Request)
		}
		return nil
	}
	forward.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if !errors.Is(err, context.Canceled) {
			p.count(p.failed, r)
		}
		w.WriteHeader(http.StatusBadGateway)
	}
	server := httptest.NewServer(http.StripPrefix("/base", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.count(p.begun, r)
		if harm := p.nextFault(callOf(r)); harm != nil {
			harm(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	})))
	s.Cleanup(server.Close)
	p.url = server.URL + "/base/"
	return p
}

// harm has each of the next calls of a kind meet one of the faults.
func (p *proxy) harm(c call, faults ...fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults[c] = append(p.faults[c], faults...)
}

func (p *proxy) nextFault(c call) (next fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if faults := p.faults[c]; len(faults) > 0 {
		next, p.faults[c] = faults[0], faults[1:]
	}
	return next
}

func (p *proxy) count(counts map[call]int, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts[callOf(r)]++
}

// await waits until one of the proxy's counts has reached n.
func (p *proxy) await(counts map[call]int, c call, n int) {
	p.s.Helper()
	must.Await(p.s, "calls through the proxy", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return counts[c] >= n
	})
}

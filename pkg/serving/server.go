package serving

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

const (
	idleTimeout = 2 * time.Minute // longer than a load balancer's, so that it hangs up first

	// startWait is how long a request waits for a service that is starting. A load
	// balancer that does not watch readiness sends some as soon as the port is open.
	startWait = 3 * time.Second

	// At shutdown, connections are left open until they have all been quiet for a
	// while, or for maxLinger in all.
	maxQuiet  = time.Second
	maxLinger = 10 * time.Second
)

// A Server is a service's open port.
type Server struct {
	httpapi.Front

	// Keys are those of the start. Keyring has the present ones: see [Config.ReloadFiles].
	Keys    auth.Keys
	Keyring *auth.Keyring

	// Closing ends when the port has closed, and long waits should be cut short.
	Closing    context.Context
	beginClose context.CancelFunc

	delay, grace time.Duration
	listener     net.Listener
	lot          *lot
	places       *semaphore.Weighted // for connections that net/http has
	http         *http.Server
	profiler     *http.Server // or nil
	stopped      chan error

	starting, handler http.Handler
	started           chan struct{} // closed when handler is set

	open     atomic.Int64 // connections, without the parked ones
	inFlight atomic.Int64 // requests
	draining atomic.Bool
}

func (s *Server) start(listener net.Listener, svc Service) {
	s.Closing, s.beginClose = context.WithCancel(context.Background())
	places := int64(keptConnections + svc.Requests)
	s.places = semaphore.NewWeighted(places + 1) // the lot's gate keeps one while it waits
	s.lot = newLot(listener.Addr(), max(0, min(int64(svc.Parked), maxFiles()-places-spareFiles)))
	s.listener, s.stopped = newGate(listener, s.places), make(chan error, 1)
	s.starting, s.started = httpapi.Starting(s.Front), make(chan struct{})
	s.http = &http.Server{
		Handler:        http.HandlerFunc(s.route),
		ConnState:      s.count,
		ReadTimeout:    10 * time.Second,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: 256 << 10,
		ErrorLog:       log.New(&seldom{log: s.Log, Sometimes: rate.Sometimes{First: 10, Interval: time.Second}}, "", 0),
	}
	go func() { s.stopped <- s.http.Serve(s.listener) }()
	go func() { _ = s.http.Serve(newGate(s.lot, s.places)) }() // which ends only at shutdown
	s.Log.Info("listening", "address", s.Addr())
}

// Addr returns the port's host:port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Serve serves until ctx ends, and then leaves in three steps. It fails readiness
// and goes on serving, for load balancers that watch. It closes the port, for those
// that do not, and ends each connection with an answer that says so: one that is
// closed unasked can have a request on its way. Then it waits for what is left.
//
// Connections are kept alive until the port has closed, because closing it resets any
// that the kernel has made and we have not yet accepted.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	s.handler = handler
	close(s.started)
	select {
	case err := <-s.stopped:
		return err
	case <-ctx.Done():
	}

	s.draining.Store(true)
	s.Log.Info("shutting down", "delay", s.delay.String())
	time.Sleep(s.delay)

	if err := s.listener.Close(); err != nil {
		return err
	}
	if err := <-s.stopped; !errors.Is(err, net.ErrClosed) {
		return err
	}
	s.beginClose()
	if s.lot.parked.Load() > 0 { // their requests may have arrived, whatever the delay
		s.linger(maxQuiet)
	} else {
		s.linger(min(s.delay, maxQuiet))
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.grace)
	defer cancel()
	if err := s.http.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s.Log.Warn("closing connections that did not finish", "grace", s.grace.String())
	return nil
}

// linger waits for as long as a load balancer is using up its open connections.
func (s *Server) linger(quiet time.Duration) {
	connections := func() int64 { return s.open.Load() + s.lot.parked.Load() }
	open, began := connections(), time.Now()
	for used := began; open > 0 && time.Since(used) < quiet && time.Since(began) < maxLinger; {
		time.Sleep(10 * time.Millisecond)
		if now := connections(); now != open || s.inFlight.Load() > 0 {
			open, used = now, time.Now()
		}
	}
}

// Close answers those who wait for the start, and closes the port and every connection.
func (s *Server) Close() error {
	if s.profiler != nil {
		defer s.profiler.Close()
	}
	s.beginClose()
	ctx, cancel := context.WithTimeout(context.Background(), maxQuiet)
	defer cancel()
	if s.http.Shutdown(ctx) == nil {
		return nil
	}
	return s.http.Close()
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	if s.Closing.Err() != nil {
		w.Header().Set("Connection", "close")
	}
	if s.open.Load() > keptConnections || s.lot.hasLine() { // so that nobody comes back out of turn
		s.serveCrowded(w, r, s.handlerFor(r))
	} else {
		s.handlerFor(r).ServeHTTP(w, r)
	}
}

func (s *Server) handlerFor(r *http.Request) http.Handler {
	if r.URL.Path == "/readyz" && s.draining.Load() {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			httpapi.WriteUnavailable(w, r, "this replica is shutting down")
		})
	}
	select {
	case <-s.started:
		return s.handler
	default:
	}
	if httpapi.Versioned(r.URL.Path) {
		select {
		case <-s.started:
			return s.handler
		case <-time.After(startWait):
		case <-s.Closing.Done():
		}
	}
	return s.starting
}

func (s *Server) count(conn net.Conn, state http.ConnState) {
	if r := asResumed(conn); r != nil && state != http.StateNew && state != http.StateActive {
		r.endTurn()
	}
	switch state {
	case http.StateNew:
		s.open.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.open.Add(-1)
		s.places.Release(1)
	default:
	}
}

// seldom bounds what net/http logs, which is a line for each failed TLS handshake.
type seldom struct {
	rate.Sometimes
	log *slog.Logger
}

func (s *seldom) Write(line []byte) (int, error) {
	s.Do(func() { s.log.Warn("a connection failed", "error", strings.TrimSpace(string(line))) })
	return len(line), nil
}

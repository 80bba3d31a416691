package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

// Listen opens addr. It refuses to go beyond loopback unless exposed says that the
// service checks its callers, or that the operator means it to answer everyone.
func Listen(ctx context.Context, addr string, exposed bool) (net.Listener, error) {
	tcp, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if !tcp.IP.IsLoopback() && !exposed {
		return nil, fmt.Errorf("--listen %s goes beyond loopback, and the service answers everyone: add --no-auth if that is meant", addr)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", tcp.String())
}

// keptConnections is the most that stay open between requests, so that idle ones
// never shut a client out.
const keptConnections = 1024

// A Server serves one handler, within bounds.
type Server struct {
	Handler http.Handler
	TLS     *tls.Config // nil is plain HTTP
	Log     *slog.Logger

	// Requests is how many can be in progress with a connection each, on top of the
	// idle ones. Any more wait to be accepted, which takes none of our memory.
	Requests int

	// Grace is how long the requests in flight have to finish at shutdown.
	Grace time.Duration
}

// Serve serves until ctx ends, and then shuts down.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		ReadTimeout:    10 * time.Second,
		IdleTimeout:    2 * time.Minute, // longer than a load balancer's, so that it hangs up first
		MaxHeaderBytes: 256 << 10,
		ErrorLog:       slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	server.Handler, server.ConnState = closeWhenCrowded(s.Handler)
	listener = netutil.LimitListener(listener, keptConnections+s.Requests)
	if s.TLS != nil {
		listener = tls.NewListener(listener, s.TLS)
	}

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.Log.Info("listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	s.Log.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Grace)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s.Log.Warn("closing connections that did not finish", "grace", s.Grace.String())
	return server.Close()
}

// closeWhenCrowded returns a handler that ends its connection when too many are
// open, and the hook that counts them.
func closeWhenCrowded(next http.Handler) (http.Handler, func(net.Conn, http.ConnState)) {
	var open atomic.Int64
	count := func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			open.Add(1)
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		default:
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if open.Load() > keptConnections {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	}), count
}

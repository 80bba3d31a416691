package httpapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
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

// Serve serves until ctx ends, and then gives the requests in flight up to grace
// to finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, grace time.Duration, log *slog.Logger) error {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    10 * time.Second,
		IdleTimeout:    2 * time.Minute, // longer than a load balancer's, so that it hangs up first
		MaxHeaderBytes: 256 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info("listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	log.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	log.Warn("closing connections that did not finish", "grace", grace.String())
	return server.Close()
}

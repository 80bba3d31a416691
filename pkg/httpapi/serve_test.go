package httpapi_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/httpapi"
)

func TestOpenServiceStaysOnLoopback(t *testing.T) {
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := httpapi.Listen(t.Context(), addr, false); err == nil || !strings.Contains(err.Error(), "--no-auth") {
			t.Errorf("%s: got %v", addr, err)
		}
	}
}

// closeNotifier tells when the server has begun to shut down.
type closeNotifier struct {
	net.Listener
	closed chan struct{}
}

func (l closeNotifier) Close() error {
	close(l.closed)
	return l.Listener.Close()
}

func TestShutdownAnswersRequestsInFlight(t *testing.T) {
	listener, err := httpapi.Listen(t.Context(), "127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	notifier := closeNotifier{listener, make(chan struct{})}
	ctx, shutDown := context.WithCancel(t.Context())
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shutDown()
		<-notifier.closed
		if r.Context().Err() == nil {
			w.WriteHeader(http.StatusCreated)
		}
	})
	served := make(chan error)
	go func() { served <- httpapi.Serve(ctx, notifier, handler, time.Minute, slog.New(slog.DiscardHandler)) }()

	res, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if err := <-served; err != nil || res.StatusCode != http.StatusCreated {
		t.Errorf("got status %d, and Serve returned %v", res.StatusCode, err)
	}
}

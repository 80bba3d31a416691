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

func server(handler http.Handler) httpapi.Server {
	return httpapi.Server{Handler: handler, Log: slog.New(slog.DiscardHandler), Requests: 4, Grace: time.Minute}
}

func TestIdleConnectionsAreBoundedAndShutNobodyOut(t *testing.T) {
	listener, err := httpapi.Listen(t.Context(), "127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	s, served := server(http.NotFoundHandler()), make(chan error)
	go func() { served <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})

	const most = 1024
	kept := 0
	for range most + 5*s.Requests {
		client := http.Client{Transport: new(http.Transport), Timeout: time.Minute}
		t.Cleanup(client.CloseIdleConnections)
		res, err := client.Head("http://" + listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		if res.Body.Close(); !res.Close {
			kept++
		}
	}
	if kept != most {
		t.Errorf("%d connections were kept, want %d", kept, most)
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
	go func() { served <- server(handler).Serve(ctx, notifier) }()

	res, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if err := <-served; err != nil || res.StatusCode != http.StatusCreated {
		t.Errorf("got status %d, and Serve returned %v", res.StatusCode, err)
	}
}

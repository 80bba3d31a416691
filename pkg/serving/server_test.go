package serving

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

var service = Service{Name: "test", Log: slog.New(slog.DiscardHandler), Requests: 4, RequestTimeout: time.Minute}

func start(t *testing.T, c Config) *Server {
	t.Helper()
	c.Listen = "127.0.0.1:0"
	s, err := c.Start(service)
	must.OK(t, err)
	return must.CloseLater(t, s)
}

// serve returns once the handler, which must answer 200, is in place.
func serve(t *testing.T, s *Server, handler http.HandlerFunc) (shutDown func(), wait func() error) {
	defer awaitStatus(t, s, "/readyz", http.StatusOK)
	return serveAtOnce(t, s, handler)
}

func serveAtOnce(t *testing.T, s *Server, handler http.HandlerFunc) (shutDown func(), wait func() error) {
	ctx, shutDown := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, handler) }()
	return shutDown, func() error { return <-served }
}

// A client has one connection.
type client struct {
	*testing.T
	http http.Client
	url  string
}

func newClient(t *testing.T, s *Server) *client {
	c := &client{t, http.Client{Transport: new(http.Transport), Timeout: time.Minute}, "http://" + s.Addr()}
	t.Cleanup(c.http.CloseIdleConnections)
	return c
}

func (c *client) head(path string) (status int, closed bool) {
	c.Helper()
	res, err := c.http.Head(c.url + path)
	must.OK(c.T, err)
	defer res.Body.Close()
	return res.StatusCode, res.Close
}

func awaitStatus(t *testing.T, s *Server, path string, want int) {
	t.Helper()
	c := newClient(t, s)
	defer c.http.CloseIdleConnections()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); {
		if status, _ := c.head(path); status == want {
			return
		}
	}
	t.Fatalf("%s never answered %d", path, want)
}

func answerOK(http.ResponseWriter, *http.Request) {}

func TestSettingsThatWouldLeaveAServiceOpenAreRefused(t *testing.T) {
	file := must.Write(t, "keys", "ops 0123456789abcdef admin")
	for _, c := range []struct {
		Config
		want string
	}{
		{Config{Listen: ":0"}, "--no-auth"},
		{Config{Listen: "0.0.0.0:0"}, "--no-auth"},
		{Config{Listen: "[::]:0"}, "--no-auth"},
		{Config{KeysFile: os.DevNull}, "no key"},
		{Config{KeysFile: "ops 0123456789abcdef admin"}, "--api-keys-file: no such file"},
		{Config{Keys: []string{"shop 0123456789abcdef admin"}, KeysFile: file}, "secret of an earlier key"},
		{Config{Keys: []string{" "}}, "no key"},
		{Config{Keys: []string{"ops 0123456789abcdef admin"}, NoAuth: true}, "either"},
	} {
		_, err := c.Start(service)
		must.Fail(t, fmt.Sprintf("%+v", c), err, c.want)
	}
}

func TestAServiceThatIsStartingLivesButIsNotReady(t *testing.T) {
	c := newClient(t, start(t, Config{}))
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 200, "/readyz": 503, "/v1/things": 503} {
		status, _ := c.head(path)
		must.Equal(t, path, status, want)
	}
}

func TestARequestThatComesEarlyWaitsForTheStart(t *testing.T) {
	s, served := start(t, Config{}), make(chan error, 1)
	ctx, shutDown := context.WithCancel(t.Context())
	time.AfterFunc(startWait/20, func() { served <- s.Serve(ctx, http.HandlerFunc(answerOK)) })
	status, _ := newClient(t, s).head("/v1/things")
	must.Equal(t, "the status", status, http.StatusOK)
	shutDown()
	must.OK(t, <-served)
}

func TestARequestThatWaitsForAStartThatFailsIsAnswered(t *testing.T) {
	s := start(t, Config{})
	time.AfterFunc(startWait/3, func() { _ = s.Close() })
	status, _ := newClient(t, s).head("/v1/things")
	must.Equal(t, "the status", status, http.StatusServiceUnavailable)
}

func TestIdleConnectionsAreBoundedAndShutNobodyOut(t *testing.T) {
	s, kept := start(t, Config{}), 0
	for range keptConnections + 5*service.Requests {
		if _, closed := newClient(t, s).head("/healthz"); !closed {
			kept++
		}
	}
	must.Equal(t, "connections kept", kept, keptConnections)
}

func TestShutdownFailsReadinessThenClosesThePortThenEachConnection(t *testing.T) {
	s := start(t, Config{ShutdownDelay: 2 * time.Second})
	shutDown, wait := serve(t, s, answerOK)
	shutDown()
	awaitStatus(t, s, "/readyz", http.StatusServiceUnavailable)

	c := newClient(t, s)
	if status, closed := c.head("/v1/things"); status != http.StatusOK || closed {
		t.Errorf("while not ready, a new connection got %d, and was closed: %t", status, closed)
	}
	<-s.Closing.Done()
	if status, closed := c.head("/v1/things"); status != http.StatusOK || !closed {
		t.Errorf("with the port closed, an old connection got %d, and was closed: %t", status, closed)
	}
	must.OK(t, wait())
}

func TestShutdownAnswersRequestsInFlight(t *testing.T) {
	s, shutDown := start(t, Config{}), make(chan func(), 1)
	stop, wait := serve(t, s, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/last" {
			shuttingDown := make(chan struct{})
			s.http.RegisterOnShutdown(sync.OnceFunc(func() { close(shuttingDown) }))
			(<-shutDown)()
			if <-shuttingDown; r.Context().Err() == nil {
				w.WriteHeader(http.StatusCreated)
			}
		}
	})
	shutDown <- stop
	status, _ := newClient(t, s).head("/v1/last")
	must.Equal(t, "the status", status, http.StatusCreated)
	must.OK(t, wait())
}

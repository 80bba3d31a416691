package locks

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const patience = time.Minute

// A server is one replica of lockd.
type server struct {
	*cluster.Process
	tb     testing.TB
	client *shop.Client
}

func newServer(tb testing.TB, p *cluster.Process) *server {
	s := &server{p, tb, shop.NewClient(p.Addr)}
	tb.Cleanup(s.client.Close)
	return s
}

// startLockd starts replicas. With no flags, each embeds its own store.
func startLockd(tb testing.TB, replicas int, flags ...string) []*server {
	tb.Helper()
	group, err := cluster.ForTest(tb).Lockd(tb.Context(), replicas, flags...)
	must.OK(tb, err)
	var servers []*server
	for _, p := range group {
		servers = append(servers, newServer(tb, p))
	}
	return servers
}

// with returns the server as a caller with that API key sees it.
func (s *server) with(key string) *server {
	keyed := &server{s.Process, s.tb, shop.NewClientAs(key, s.Addr)}
	s.tb.Cleanup(keyed.client.Close)
	return keyed
}

// An answer has the fields of every kind of answer.
type answer struct {
	Status     int `json:"-"`
	Code       string
	Detail     string
	ID         string
	Fence      int64
	Owner      string
	TTL        int64 `json:"ttl_ms"`
	Waited     int64 `json:"waited_ms"`
	State      string
	Holders    []lock.Holder
	Locks      []lock.Status
	NextCursor string `json:"next_cursor"`

	text string
	err  error
}

// send sends "METHOD /path" with a body.
func (s *server) send(ctx context.Context, route, body string) (a answer) {
	got, err := s.client.Send(ctx, shop.Route(route, body))
	if err == nil && got.Body != "" {
		err = json.Unmarshal([]byte(got.Body), &a)
	}
	a.Status, a.text, a.err = got.Status, got.Body, err
	return a
}

// want sends a request and checks the status, and that the body has each fragment.
func (s *server) want(status int, route, body string, fragments ...string) answer {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), patience)
	defer cancel()
	a := s.send(ctx, route, body)
	if a.err != nil || a.Status != status || !must.HasAll(a.text, fragments...) {
		s.tb.Fatalf("%.100s %.100s\n got %d %.500s (%v)\nwant %d with %q", route, body, a.Status, a.text, a.err, status, fragments)
	}
	return a
}

const acquire = "POST /v1/leases"

func renew(a answer) string   { return "POST /v1/leases/" + url.PathEscape(a.ID) + "/renew" }
func release(a answer) string { return "DELETE /v1/leases/" + url.PathEscape(a.ID) }

// queue sends a request that is to wait.
func (s *server) queue(ctx context.Context, body string) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- s.send(ctx, acquire, body) }()
	return answered
}

func (s *server) awaitLine(name string, holders, waiters int) {
	s.tb.Helper()
	must.Await(s.tb, "the line for "+name, func() bool {
		var status lock.Status
		if locks := s.want(200, "GET /v1/locks?prefix="+url.QueryEscape(name), "").Locks; len(locks) > 0 {
			status = locks[0]
		}
		return len(status.Holders) == holders && len(status.Waiters) == waiters
	})
}

// A command is a running lockd other than serve.
type command struct {
	*exec.Cmd
	t      *testing.T
	stdout *bufio.Reader
	stderr strings.Builder
}

// prepare returns `lockd ARGS`, to run in dir.
func prepare(t *testing.T, dir string, args ...string) *command {
	t.Helper()
	binary := must.Get(cluster.LockdBinary())
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, binary, args...), t: t}
	c.Dir, c.Stderr, c.WaitDelay = dir, &c.stderr, time.Second
	c.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return c
}

// command is prepare for a client of the server.
func (s *server) command(t *testing.T, args ...string) *command {
	t.Helper()
	c := prepare(t, t.TempDir(), args...)
	c.Env = append(c.Env, "LOCKD_SERVER=http://"+s.Addr)
	return c
}

func (c *command) start() *command {
	c.t.Helper()
	stdout, err := c.StdoutPipe()
	must.OK(c.t, err)
	c.stdout = bufio.NewReader(stdout)
	must.OK(c.t, c.Start())
	return c
}

func (c *command) line() string {
	c.t.Helper()
	line, err := c.stdout.ReadString('\n')
	if err != nil {
		c.wantExit(0)
		c.t.Fatalf("%v ended without printing a line", c.Args)
	}
	return strings.TrimSpace(line)
}

// wantExit waits until every process that has the command's output has ended, and
// returns the rest of that output. Standard error must have each fragment.
func (c *command) wantExit(status int, fragments ...string) string {
	c.t.Helper()
	pipe := time.AfterFunc(patience, func() { c.t.Errorf("%v or its children live on", c.Args) })
	stdout, err := io.ReadAll(c.stdout)
	pipe.Stop()
	must.OK(c.t, err)
	if err := c.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	if got := c.ProcessState.ExitCode(); got != status || !must.HasAll(c.stderr.String(), fragments...) {
		c.t.Fatalf("%v\n got status %d and %q\nwant status %d with %q", c.Args, got, c.stderr.String(), status, fragments)
	}
	return string(stdout)
}

func (c *command) signal(sig syscall.Signal) {
	c.t.Helper()
	must.OK(c.t, c.Process.Signal(sig))
}

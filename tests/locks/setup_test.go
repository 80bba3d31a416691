package locks

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
)

const patience = time.Minute

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func await(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A server is one replica of lockd.
type server struct {
	*cluster.Process
	tb   testing.TB
	http *http.Client
}

// startLockd starts replicas. With no flags, each embeds its own store.
func startLockd(tb testing.TB, replicas int, flags ...string) []*server {
	tb.Helper()
	group, err := cluster.ForTest(tb).Lockd(tb.Context(), replicas, flags...)
	check(tb, err)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	tb.Cleanup(client.CloseIdleConnections)
	var servers []*server
	for _, p := range group {
		servers = append(servers, &server{p, tb, client})
	}
	return servers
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
	Locks      []lock.Status
	NextCursor string `json:"next_cursor"`

	text string
	err  error
}

// send sends "METHOD /path" with a body.
func (s *server) send(ctx context.Context, route, body string) (a answer) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, "http://"+s.Addr+path, strings.NewReader(body))
	if err != nil {
		return answer{err: err}
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := s.http.Do(req)
	if err != nil {
		return answer{err: err}
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &a)
	}
	a.Status, a.text, a.err = res.StatusCode, string(text), err
	return a
}

// want sends a request and checks the status, and that the body has each fragment.
func (s *server) want(status int, route, body string, fragments ...string) answer {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), patience)
	defer cancel()
	a := s.send(ctx, route, body)
	if a.err != nil || a.Status != status || !containsAll(a.text, fragments) {
		s.tb.Fatalf("%.100s %.100s\n got %d %.500s (%v)\nwant %d with %q", route, body, a.Status, a.text, a.err, status, fragments)
	}
	return a
}

func containsAll(text string, fragments []string) bool {
	return !slices.ContainsFunc(fragments, func(f string) bool { return !strings.Contains(text, f) })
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
	await(s.tb, "the line for "+name, func() bool {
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
	binary, err := cluster.LockdBinary()
	check(t, err)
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
	check(c.t, err)
	c.stdout = bufio.NewReader(stdout)
	check(c.t, c.Start())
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
	check(c.t, err)
	if err := c.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	if got := c.ProcessState.ExitCode(); got != status || !containsAll(c.stderr.String(), fragments) {
		c.t.Fatalf("%v\n got status %d and %q\nwant status %d with %q", c.Args, got, c.stderr.String(), status, fragments)
	}
	return string(stdout)
}

func (c *command) signal(sig syscall.Signal) {
	c.t.Helper()
	check(c.t, c.Process.Signal(sig))
}

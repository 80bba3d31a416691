//go:build !short

package locks

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// announcing is command for one whose standard error is read line by line.
func (s *server) announcing(t *testing.T, args ...string) *command {
	t.Helper()
	c := s.command(t, args...)
	c.Path, c.Args = "/bin/sh", append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, c.Args...)
	return c.start()
}

func (c *command) wantLine(fragments ...string) {
	c.t.Helper()
	if line := c.line(); !must.HasAll(line, fragments...) {
		c.t.Fatalf("%v printed %q, want %q", c.Args, line, fragments)
	}
}

func TestWaitingSurvivesARestart(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--shutdown-delay", "0s")[0]
	nginx, err := cluster.ForTest(t).Nginx(t.Context(), s.Addr)
	must.OK(t, err)
	routes := []string{s.Addr, nginx.Addr}

	for _, c := range []struct {
		name string
		stop func()
		ttl  string // what a killed lockd leaves in line lasts this long
	}{
		{"stopped", func() { _, err := s.Stop(t.Context()); must.OK(t, err) }, "1h"},
		{"killed", s.Kill, "5s"},
	} {
		held := s.want(http.StatusCreated, acquire, fmt.Sprintf(`{"names":[%q],"ttl_ms":600000}`, c.name))
		var waiters []*command
		for _, addr := range routes {
			waiters = append(waiters, s.announcing(t, "run", c.name, "--server", "http://"+addr, "--lock-ttl", c.ttl, "--", "echo", "ran"))
		}
		s.awaitLine(c.name, 1, len(waiters))

		c.stop()
		for i, w := range waiters {
			w.wantLine("asking again", routes[i])
			s.command(t, "run", c.name, "--server", "http://"+routes[i], "--no-wait", "--", "true").start().wantExit(125, "unavailable")
		}
		must.OK(t, s.Start(t.Context()))
		s.want(http.StatusNoContent, release(held), "")
		for _, w := range waiters {
			if out := w.wantExit(0); !strings.HasSuffix(out, "ran\n") {
				t.Errorf("%s: the waiter printed %q", c.name, out)
			}
		}
		s.awaitLine(c.name, 0, 0)
	}
}

func TestAskingAgainComesToAnEnd(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m")[0]
	s.want(http.StatusCreated, acquire, `{"names":["a"]}`)
	interrupted := s.announcing(t, "run", "a", "--", "true")
	lockedOut := s.announcing(t, "run", "a", "--", "true")
	s.awaitLine("a", 1, 2)
	s.Kill()

	s.command(t, "run", "a", "--wait", "1s", "--", "true").start().wantExit(125, "asking again", s.Addr)

	interrupted.wantLine("asking again")
	interrupted.signal(syscall.SIGTERM)
	interrupted.wantExit(128 + int(syscall.SIGTERM))

	s.SetFlags("--api-keys", "cron 0123456789abcdef admin")
	must.OK(t, s.Start(t.Context()))
	must.Contain(t, "what a waiter without a key printed", lockedOut.wantExit(125), "API key")
}

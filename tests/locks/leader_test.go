package locks

import (
	"encoding/json"
	"strconv"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// leader prints its fence, and when it is told to stop, says so and waits for its input to end.
const leader = `trap 'echo stopping; read -r _; exit 0' TERM; echo "$LOCKD_FENCE"; while :; do sleep 0.1; done`

// hears reads what lockd watch prints until the owner leads, or nobody if that is empty.
func (c *command) hears(owner string) answer {
	c.t.Helper()
	for {
		var seen answer
		must.OK(c.t, json.Unmarshal([]byte(c.line()), &seen))
		if owner == "" && len(seen.Holders) == 0 || len(seen.Holders) == 1 && seen.Holders[0].Owner == owner {
			return seen
		}
	}
}

func (c *command) fence() int64 {
	c.t.Helper()
	fence, err := strconv.ParseInt(c.line(), 10, 64)
	must.OK(c.t, err)
	return fence
}

// followLeaders has two candidates on replica a, and a watcher on b.
func followLeaders(t *testing.T, a, b *server) {
	t.Helper()
	campaign := func(owner string) (c *command, finishStopping func()) {
		c = a.command(t, "run", "lead", "--restart", "--owner", owner, "--kill-after", "1m", "--lock-ttl", "6s", "--", "sh", "-c", leader)
		stdin, err := c.StdinPipe()
		must.OK(t, err)
		return c.start(), func() { must.OK(t, stdin.Close()) }
	}
	watcher := b.command(t, "watch", "lead").start()
	must.Contain(t, "the first line", watcher.line(), `"name":"lead"`, `"holders":[]`, `"waiters":[]`)

	ann, finishAnn := campaign("10.0.0.7:8080")
	finishAnn()
	first := ann.fence()
	seen := watcher.hears("10.0.0.7:8080")
	must.Equal(t, "the fence that the watcher hears", int64(seen.Holders[0].Fence), first)
	must.Equal(t, "the state on the other replica", a.want(200, "GET /v1/lock?name=lead&wait_ms=1&after="+seen.State, "").State, seen.State)

	bob, finishBob := campaign("10.0.0.8:8080")
	a.awaitLine("lead", 1, 1)
	bob.signal(syscall.SIGHUP) // which a standby passes over
	b.want(200, "POST /v1/locks/force-release", `{"name":"lead"}`)
	second := bob.fence()
	watcher.hears("10.0.0.8:8080")
	a.awaitLine("lead", 1, 1) // ann has queued again

	bob.signal(syscall.SIGTERM)
	must.Equal(t, "bob's line", bob.line(), "stopping")
	must.Equal(t, "the leader while bob stops", a.want(200, "GET /v1/lock?name=lead", "").Holders[0].Owner, "10.0.0.8:8080")
	finishBob()
	bob.wantExit(0)

	must.Equal(t, "ann's line", ann.line(), "stopping")
	third := ann.fence()
	if heard := watcher.hears("10.0.0.7:8080").Holders[0].Fence; int64(heard) != third || first >= second || second >= third {
		t.Errorf("the fences were %d, %d and %d, and the watcher heard %d", first, second, third, heard)
	}
	ann.signal(syscall.SIGTERM)
	ann.wantExit(0, "queueing again")
	watcher.hears("")
}

func TestLeaderAndWatcherOutliveAnOutage(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	c := s.command(t, "run", "lead", "--restart", "--owner", "ann", "--lock-ttl", "3s", "--kill-after", "1m", "--",
		"sh", "-c", "trap 'echo stopped; exit' TERM; echo $LOCKD_FENCE; read -r _; exit 7")
	stdin, err := c.StdinPipe()
	must.OK(t, err)
	first := c.start().fence()
	watcher := s.command(t, "watch", "lead").start()
	watcher.hears("ann")

	s.Kill()
	s.command(t, "watch", "lead").start().wantExit(1, "unavailable")
	must.Equal(t, "the leader's line", c.line(), "stopped")
	must.OK(t, s.Start(t.Context()))
	second := c.fence()
	if heard := watcher.hears("ann").Holders[0].Fence; int64(heard) != second || second <= first {
		t.Errorf("after fence %d came %d, and the watcher heard %d", first, second, heard)
	}

	must.OK(t, stdin.Close())
	c.wantExit(7, "lease is lost", "queueing again") // a command that ends by itself is not restarted
}

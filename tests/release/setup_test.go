//go:build !short

package release

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// A program is one of the two, as it was released and as it is today.
type program struct {
	name            string
	released, today func() (string, error)
}

var programs = []program{
	{"inventory", cluster.ReleasedInventoryBinary, cluster.InventoryBinary},
	{"lockd", cluster.ReleasedLockdBinary, cluster.LockdBinary},
}

// run returns the standard output of a program that must succeed.
func run(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s%s", cmd, err, stdout, stderr.String())
	}
	return string(stdout)
}

// start starts one replica with a method such as [cluster.Cluster.Inventory].
func start(tb testing.TB, service starter, flags ...string) *cluster.Process {
	tb.Helper()
	replicas, err := service(tb.Context(), 1, flags...)
	must.OK(tb, err)
	return replicas[0]
}

// A caller sends its requests to some replicas in turn.
type caller struct {
	t      *testing.T
	client *shop.Client
}

func call(t *testing.T, replicas ...*cluster.Process) caller {
	client := shop.NewClient(cluster.Group(replicas).Addrs()...)
	t.Cleanup(client.Close)
	return caller{t, client}
}

func (c caller) do(req shop.Request) shop.Answer {
	c.t.Helper()
	answer, err := c.client.Do(c.t.Context(), req)
	must.OK(c.t, err)
	return answer
}

// expect sends a request such as "GET /v1/locks", which must get the status.
func (c caller) expect(status int, route, body string) shop.Answer {
	c.t.Helper()
	answer := c.do(shop.Route(route, body))
	if answer.Status != status {
		c.t.Fatalf("%s %s: got %v, want %d", route, body, answer, status)
	}
	return answer
}

func (c caller) get(path string) shop.Answer {
	c.t.Helper()
	return c.expect(http.StatusOK, "GET "+path, "")
}

type starter func(ctx context.Context, n int, flags ...string) (cluster.Group, error)

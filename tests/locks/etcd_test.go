//go:build !short

package locks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

// An etcd is three members, and a lockd that uses them.
type etcd struct {
	t       *testing.T
	members cluster.Group
	lockd   *server
}

func startEtcd(t *testing.T) *etcd {
	t.Helper()
	members, err := cluster.ForTest(t).Etcd(t.Context(), 3)
	must.OK(t, err)
	return &etcd{t, members, startLockd(t, 1, stack.LockFlags("etcd", members.Addrs()...)...)[0]}
}

// leader returns the member that leads, and the others.
func (e *etcd) leader() (leader *cluster.Process, followers cluster.Group) {
	e.t.Helper()
	must.Await(e.t, "a leader", func() bool {
		leader, _ = cluster.EtcdLeader(e.t.Context(), e.members) // there is none during an election
		return leader != nil
	})
	return leader, slices.DeleteFunc(slices.Clone(e.members), func(p *cluster.Process) bool { return p == leader })
}

// changeLeader hands over to another member, and lets it lead for a moment.
func (e *etcd) changeLeader() {
	e.t.Helper()
	leader, followers := e.leader()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{leader.Addr}, Logger: zap.NewNop()})
	must.OK(e.t, err)
	defer client.Close()
	next, err := client.Status(e.t.Context(), followers[0].Addr)
	must.OK(e.t, err)
	_, err = client.MoveLeader(e.t.Context(), next.Header.MemberId)
	must.OK(e.t, err)
	time.Sleep(500 * time.Millisecond)
}

func TestDeadHolderOutlivesItsTTLOnlyWhileLeadersKeepChanging(t *testing.T) {
	t.Parallel()
	const ttl = 5 * time.Second
	e := startEtcd(t)
	s := e.lockd
	for _, name := range []string{"forced", "left"} { // and never renewed
		s.want(201, acquire, fmt.Sprintf(`{"names":[%q],"ttl_ms":%d}`, name, ttl.Milliseconds()))
	}
	for start := time.Now(); time.Since(start) < 2*ttl; {
		e.changeLeader()
	}
	s.want(409, acquire, `{"names":["forced"]}`, "lock_held")

	s.command(t, "release", "forced").start().wantExit(0)
	s.want(201, acquire, `{"names":["forced"]}`)
	s.want(201, acquire, `{"names":["left"],"wait_ms":60000}`)
}

// replaceMember is the recipe in docs/reliability.md.
const replaceMember = `id=$(etcdctl member list | awk -F ', ' -v name="$name" '$3 == name { print $1 }')
etcdctl member remove "$id"
until etcdctl member add "$name" --peer-urls "$peer_url"; do sleep 1; done
`

// shell runs a script that has etcdctl, and returns what it printed.
func (e *etcd) shell(script string, env ...string) string {
	e.t.Helper()
	etcdctl, err := cluster.Etcdctl()
	must.OK(e.t, err)
	ctx, cancel := context.WithTimeout(e.t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-eu", "-c", script)
	shell.Env = append([]string{"PATH=" + filepath.Dir(etcdctl) + ":" + os.Getenv("PATH")}, env...)
	shell.WaitDelay = time.Second
	return strings.TrimSpace(must.Exit(e.t, shell, 0))
}

// keepLocking runs one job after another, until the test ends, and checks their
// fences. It returns a function that waits for a job that starts after the call.
func (e *etcd) keepLocking() (awaitGrant func(when string)) {
	var granted atomic.Int64
	var finished atomic.Bool
	done := make(chan struct{})
	run := e.lockd.command(e.t)
	go func() {
		defer close(done)
		for last := int64(0); !finished.Load(); time.Sleep(100 * time.Millisecond) {
			job := exec.Command(run.Path, "run", "job", "--wait", patience.String(), "--", "printenv", "LOCKD_FENCE")
			job.Env, job.Stderr = run.Env, e.t.Output()
			out, err := job.Output()
			fence, _ := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64) // anything else is 0
			if err != nil || fence <= last {
				e.t.Errorf("after fence %d, a job printed %q and ended with %v", last, out, err)
			}
			last = fence
			granted.Add(1)
		}
	}()
	e.t.Cleanup(func() { finished.Store(true); <-done })
	return func(when string) {
		e.t.Helper()
		before := granted.Load()
		must.Await(e.t, "a grant "+when, func() bool { return granted.Load() > before+1 })
	}
}

func TestEtcdMemberIsReplacedWhileLocksAreGranted(t *testing.T) {
	t.Parallel()
	e := startEtcd(t)
	held := e.lockd.want(201, acquire, `{"names":["held"],"ttl_ms":600000}`)
	awaitGrant := e.keepLocking()
	awaitGrant("at first")

	lost, healthy := e.leader()
	endpoints := "ETCDCTL_ENDPOINTS=" + strings.Join(healthy.Addrs(), ",")
	listed := strings.Split(e.shell("etcdctl member list | grep -F "+lost.Addr, endpoints), ", ")
	must.OK(t, lost.Wipe())
	awaitGrant("with a member lost")

	e.shell(replaceMember, endpoints, "name="+listed[2], "peer_url="+listed[3])
	awaitGrant("before the new member starts")
	lost.SetFlags("--initial-cluster-state", "existing")
	must.OK(t, lost.Start(t.Context()))
	e.shell("etcdctl endpoint health --cluster", endpoints)

	// Now there is no quorum without the new member.
	healthy[0].Kill()
	awaitGrant("with another member lost")
	e.lockd.want(409, acquire, `{"names":["held"]}`, "lock_held")
	e.lockd.want(200, renew(held), "")
}

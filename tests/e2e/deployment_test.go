//go:build !short

package e2e

import (
	"cmp"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	lockTTL        = 2 * time.Second  // the least that etcd grants
	requestTimeout = 10 * time.Second // the inventory's default
)

var sqlServers cluster.SharedSQL

func TestMain(m *testing.M) { cluster.Main(m, sqlServers.Join) }

// A deployment is replicas behind nginx, on a database of their own.
type deployment struct {
	*stack.Stack
	locker *lock.Locker // on the replicas' lock store, if they have one
}

// deploy uses the preferred flavor of SQL server, unless the plan has a server.
func deploy(t *testing.T, p stack.Plan) *deployment {
	t.Helper()
	p.Front, p.TTL, p.Strategy = stack.Nginx, lockTTL, cmp.Or(p.Strategy, "lock")
	if p.SQL == nil {
		p.SQL = sqlServers.Server(t, cluster.Preferred)
	}
	d := &deployment{Stack: stack.ForTest(t, p)}
	if p.Backend != "" {
		var err error
		d.locker, err = stack.OpenLocker(p.Backend, time.Minute, d.Plan.Endpoints...)
		must.OK(t, err)
		must.CloseLater(t, d.locker)
	}
	return d
}

//go:build !short

package doctor

import (
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

func TestEtcdIsCheckedWithTheLoginOfServe(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs, err := c.NewCerts()
	must.OK(t, err)
	members, err := c.SecureEtcd(t.Context(), certs, cluster.Login{Username: "locks", Password: secret}, "lockstock")
	must.OK(t, err)
	flags := append(stack.LockFlags("etcd", members.Addrs()...), "--lock-username", "locks",
		"--lock-tls-ca", certs.Client.CA, "--lock-tls-cert", certs.Client.Cert, "--lock-tls-key", certs.Client.Key, "--lock-password")
	lockd.doctor(t, healthy, append(flags, secret)...)
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"authentication failed"}}, append(flags, "not-"+secret)...)
}

func TestOnlyAnEtcdBelowTheLeastVersionIsAFinding(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	oldest, err := c.OldestEtcd(t.Context(), 1)
	must.OK(t, err)
	inventory.doctor(t, healthy, stack.LockFlags("etcd", oldest.Addrs()...)...)
	tooOld, err := c.TooOldEtcd(t.Context())
	must.OK(t, err)
	inventory.doctor(t, finds("unsupported_store", "etcd 3.3.", "etcd 3.4 or later"), stack.LockFlags("etcd", tooOld.Addrs()...)...)
}

func TestZooKeeperHasNoFinding(t *testing.T) {
	t.Parallel()
	servers, err := cluster.ForTest(t).ZooKeeper(t.Context(), 1)
	must.OK(t, err)
	inventory.doctor(t, healthy, stack.LockFlags("zookeeper", servers.Addrs()...)...)
}

func TestTheStoreBehindALockdIsLeftToThatLockd(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	node := startRedis(t, c, 1, "--appendonly", "no")[0]
	lenient, wary := serve(t, c, "lockd", stack.LockFlags("redis", node.Addr)...), serve(t, c, "lockd", strict(stack.LockFlags("redis", node.Addr))...)
	awaitReady(t, lenient, true)
	awaitLog(t, wary, "redis_not_durable")
	unchecked := []string{""}
	inventory.doctor(t, diagnosis{unchecked: unchecked, says: []string{"lockd doctor"}}, stack.LockFlags("lockd", lenient.Addr)...)
	inventory.doctor(t, diagnosis{unchecked: unchecked, unreachable: 1, says: []string{"redis_not_durable"}}, stack.LockFlags("lockd", wary.Addr)...)
}

//go:build !short

package doctor

import (
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
)

func on(backend string, servers cluster.Group) []string {
	return []string{"--lock-backend", backend, "--lock-endpoints", strings.Join(servers.Addrs(), ",")}
}

func TestEtcdIsCheckedWithTheLoginOfServe(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs, err := c.NewCerts()
	check(t, err)
	members, err := c.SecureEtcd(t.Context(), certs, cluster.Login{Username: "locks", Password: secret}, "lockstock")
	check(t, err)
	flags := append(on("etcd", members), "--lock-username", "locks",
		"--lock-tls-ca", certs.Client.CA, "--lock-tls-cert", certs.Client.Cert, "--lock-tls-key", certs.Client.Key, "--lock-password")
	lockd.doctor(t, healthy, append(flags, secret)...)
	lockd.doctor(t, diagnosis{unreachable: 1, says: []string{"authentication failed"}}, append(flags, "not-"+secret)...)
}

func TestOnlyAnEtcdBelowTheLeastVersionIsAFinding(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	oldest, err := c.OldestEtcd(t.Context(), 1)
	check(t, err)
	inventory.doctor(t, healthy, on("etcd", oldest)...)
	tooOld, err := c.TooOldEtcd(t.Context())
	check(t, err)
	inventory.doctor(t, finds("unsupported_store", "etcd 3.3.", "etcd 3.4 or later"), on("etcd", tooOld)...)
}

func TestZooKeeperHasNoFinding(t *testing.T) {
	t.Parallel()
	servers, err := cluster.ForTest(t).ZooKeeper(t.Context(), 1)
	check(t, err)
	inventory.doctor(t, healthy, on("zookeeper", servers)...)
}

func TestTheStoreBehindALockdIsLeftToThatLockd(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	node := startRedis(t, c, 1, "--appendonly", "no")[0]
	lenient, wary := serve(t, c, "lockd", onRedis(node.Addr)...), serve(t, c, "lockd", strict(onRedis(node.Addr))...)
	awaitReady(t, lenient, true)
	awaitLog(t, wary, "redis_not_durable")
	unchecked := []string{""}
	inventory.doctor(t, diagnosis{unchecked: unchecked, says: []string{"lockd doctor"}}, on("lockd", cluster.Group{lenient})...)
	inventory.doctor(t, diagnosis{unchecked: unchecked, unreachable: 1, says: []string{"redis_not_durable"}}, on("lockd", cluster.Group{wary})...)
}

package doctor

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
)

const leastEtcd = "3.4"

// Etcd returns a check of each member.
func Etcd(cluster clientv3.Config, namespace string) []Check {
	var checks []Check
	for _, endpoint := range cluster.Endpoints {
		member := cluster
		member.Endpoints, member.Logger = []string{endpoint}, zap.NewNop()
		checks = append(checks, Check{store: "etcd at " + endpoint, every: seldom, look: func(ctx context.Context, n *notes) error {
			if err := readEtcd(ctx, member, namespace); err != nil {
				return err
			}
			n.wantVersion("etcd", etcdVersion(ctx, member), leastEtcd)
			return ctx.Err()
		}})
	}
	return checks
}

// readEtcd succeeds if the member has a quorum and the login may read the namespace. The
// driver's Ping would write.
func readEtcd(ctx context.Context, member clientv3.Config, namespace string) error {
	driver, err := etcdlock.New(member, namespace)
	if err != nil {
		return err
	}
	defer driver.Close()
	_, err = driver.List(ctx, "")
	return err
}

// etcdVersion returns "" if the member does not say, as some do only to root.
func etcdVersion(ctx context.Context, member clientv3.Config) string {
	member.Context = ctx
	client, err := clientv3.New(member)
	if err != nil {
		return ""
	}
	defer client.Close()
	status, err := client.Status(ctx, member.Endpoints[0])
	if err != nil {
		return ""
	}
	return status.Version
}

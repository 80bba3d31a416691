//go:build versions && !short

package versions

import (
	"net/url"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestOldestEtcdConforms(t *testing.T) {
	wantDocumented(t, "etcd", "3.4")
	members, err := cluster.ForTest(t).OldestEtcd(t.Context(), 3)
	must.OK(t, err)
	locktest.Run(t, locktest.Store{
		TellsContention: true,

		Addrs: members.Addrs(),
		Open: func(namespace string, addrs []string) (lock.Driver, error) {
			return etcdlock.New(clientv3.Config{Endpoints: addrs}, namespace)
		},
		Size: func(namespace string) (int, error) {
			admin, err := clientv3.New(clientv3.Config{Endpoints: members.Addrs(), Logger: zap.NewNop()})
			if err != nil {
				return 0, err
			}
			defer admin.Close()
			keys, err := admin.Get(t.Context(), url.PathEscape(namespace), clientv3.WithPrefix(), clientv3.WithCountOnly())
			if err != nil {
				return 0, err
			}
			return int(keys.Count), nil
		},
	})
}

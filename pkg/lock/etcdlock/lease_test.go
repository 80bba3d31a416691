//go:build !short

package etcdlock

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestReusedLeaseThatCannotBeRenewedIsNotGranted(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1)
	var refused atomic.Bool
	d := open(t, group, grpc.WithChainStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, stream grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		if method == pb.Lease_LeaseKeepAlive_FullMethodName {
			refused.Store(true)
			return nil, errReplyLost
		}
		return stream(ctx, desc, cc, method, opts...)
	}))
	used := map[int64]bool{}
	must.Await(t, "it tries to reuse a lease", func() bool {
		grant := acquire(t, d, "a")
		id := tickets(t, admin, d).Kvs[0].Lease
		if used[id] {
			t.Fatal("a lease was used again with its old TTL")
		}
		used[id] = true
		must.OK(t, d.Release(t.Context(), grant.ID))
		return refused.Load()
	})
}

func TestLeasesReleasedElsewhereLeaveNothing(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1)
	one, other := open(t, group), open(t, group)
	var grants []lock.Grant
	for i := range 20 {
		grants = append(grants, acquire(t, one, fmt.Sprint(i)))
	}
	time.Sleep(reuseWindow)
	for _, grant := range grants {
		must.OK(t, other.Release(t.Context(), grant.ID))
	}
	must.Await(t, "both etcd and the driver have forgotten them", func() bool {
		res, err := admin.Leases(t.Context())
		must.OK(t, err)
		one.view.mu.Lock()
		defer one.view.mu.Unlock()
		return len(res.Leases) == 0 && len(one.view.entries) == 0
	})
}

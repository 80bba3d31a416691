//go:build !short

package etcdlock

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const patience = 20 * time.Second

func openConfig(t *testing.T, cfg clientv3.Config) *Driver {
	t.Helper()
	d, err := New(cfg, t.Name())
	must.OK(t, err)
	return must.CloseLater(t, d)
}

func open(t *testing.T, group cluster.Group, options ...grpc.DialOption) *Driver {
	t.Helper()
	d := openConfig(t, clientv3.Config{Endpoints: group.Addrs(), DialOptions: options})
	awaitReady(t, d)
	return d
}

func awaitReady(t *testing.T, d *Driver) {
	t.Helper()
	must.Await(t, "etcd answers", func() bool { return d.Ping(t.Context()) == nil })
}

func request(name string) lock.Request {
	return lock.Request{Names: []string{name}, Owner: "test", TTL: lock.MaxTTL, Wait: patience}
}

func acquire(t *testing.T, d *Driver, name string) lock.Grant {
	t.Helper()
	grant, err := d.Acquire(t.Context(), request(name))
	must.OK(t, err)
	return grant
}

// enqueue returns once d waits for "a", which must have one holder and no waiter.
func enqueue(t *testing.T, d *Driver) <-chan error {
	t.Helper()
	turn := make(chan error, 1)
	go func() {
		_, err := d.Acquire(t.Context(), request("a"))
		turn <- err
	}()
	must.Await(t, "it waits", func() bool {
		d.view.mu.Lock()
		defer d.view.mu.Unlock()
		for _, e := range d.view.entries {
			if e.own != nil {
				return true
			}
		}
		return false
	})
	return turn
}

// tickets returns the keys in d's namespace, in order of arrival.
func tickets(t *testing.T, admin *clientv3.Client, d *Driver) *clientv3.GetResponse {
	t.Helper()
	res, err := admin.Get(t.Context(), d.prefix, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	must.OK(t, err)
	return res
}

// onFirst returns an option that hands the first call of a method to intercept.
func onFirst(method string, intercept func(send func(context.Context) error) error) grpc.DialOption {
	var done atomic.Bool
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, called string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		send := func(ctx context.Context) error { return invoke(ctx, called, req, reply, cc, opts...) }
		if called != method || done.Swap(true) {
			return send(ctx)
		}
		return intercept(send)
	})
}

var errReplyLost = status.Error(codes.Unknown, "the reply was lost")

func TestTraps(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1)
	loseReply := func(send func(context.Context) error) error { return errors.Join(send(t.Context()), errReplyLost) }

	t.Run("PutWithALostReplyDoesNotBlockItsRetry", func(t *testing.T) {
		d := open(t, group, onFirst(pb.KV_Put_FullMethodName, loseReply))
		acquire(t, d, "a")
		must.Equal(t, "tickets", tickets(t, admin, d).Count, 1)
	})

	t.Run("PutThatArrivesAfterTheCleanUpFails", func(t *testing.T) {
		var late func(context.Context) error
		d := open(t, group, onFirst(pb.KV_Put_FullMethodName, func(send func(context.Context) error) error {
			late = send
			return errReplyLost
		}))
		acquire(t, d, "a")
		d.cleaning.Wait()
		if err := late(t.Context()); status.Code(err) != codes.NotFound {
			t.Errorf("the late put got %v", err)
		}
	})

	t.Run("ReleaseWithALostReplySucceeds", func(t *testing.T) {
		d := open(t, group, onFirst(pb.KV_DeleteRange_FullMethodName, loseReply))
		must.OK(t, d.Release(t.Context(), acquire(t, d, "a").ID))
	})

	t.Run("GrantGivesTheTTLThatEtcdChose", func(t *testing.T) {
		d := open(t, group)
		for asked, want := range map[time.Duration]time.Duration{lock.MinTTL: 2 * time.Second, 2001 * time.Millisecond: 3 * time.Second} {
			grant, err := d.Acquire(t.Context(), lock.Request{Names: []string{asked.String()}, TTL: asked})
			if err != nil || grant.TTL != want {
				t.Errorf("asked for %v: got %v, %v, want %v", asked, grant.TTL, err, want)
			}
		}
	})

	t.Run("WaiterWhoseTicketEndsQueuesAgain", func(t *testing.T) {
		holder, waiter := open(t, group), open(t, group)
		grant := acquire(t, holder, "a")
		turn := enqueue(t, waiter)
		queued := func() bool { return tickets(t, admin, waiter).Count == 2 }

		_, err := admin.Revoke(t.Context(), clientv3.LeaseID(tickets(t, admin, waiter).Kvs[1].Lease))
		must.OK(t, err)
		must.Await(t, "it queues after an expiry", queued)
		_, err = admin.Delete(t.Context(), string(tickets(t, admin, waiter).Kvs[1].Key))
		must.OK(t, err)
		must.Await(t, "it queues after a deletion", queued)

		must.OK(t, holder.Release(t.Context(), grant.ID))
		must.OK(t, <-turn)
	})

	t.Run("CompactionBeforeTheWatchStartsIsSurvived", func(t *testing.T) {
		holder := open(t, group)
		grant := acquire(t, holder, "a")
		var once atomic.Bool
		d := open(t, group, grpc.WithChainStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, stream grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			if !once.Swap(true) { // d has loaded the ticket, and will never see its deletion
				err := holder.Release(ctx, grant.ID)
				put, putErr := admin.Put(ctx, "other", "")
				if err = errors.Join(err, putErr); err == nil {
					_, err = admin.Compact(ctx, put.Header.Revision)
				}
				must.Equal(t, "releasing and compacting", err, nil)
			}
			return stream(ctx, desc, cc, method, opts...)
		}))
		acquire(t, d, "a")
	})

	t.Run("NothingInEtcdGivesTheLeaseIDAway", func(t *testing.T) {
		d := open(t, group)
		grant := acquire(t, d, "a")
		kv := tickets(t, admin, d).Kvs[0]
		must.Omit(t, "the ticket", string(kv.Key)+string(kv.Value), string(grant.ID))
	})

	t.Run("UnreadableKeyStopsGrantsAndIsNamed", func(t *testing.T) {
		d := open(t, group)
		_, err := admin.Put(t.Context(), d.prefix+"junk", "junk")
		must.OK(t, err)
		_, err = d.Acquire(t.Context(), request("a"))
		must.Is(t, err, lock.ErrUnavailable, "/junk")
	})
}

func TestDriverFollowsEtcdThroughRestarts(t *testing.T) {
	t.Parallel()
	group, _ := startEtcd(t, 1)
	d := open(t, group)
	grant := acquire(t, d, "a")

	must.OK(t, group[0].Restart(t.Context()))
	awaitReady(t, d)
	_, err := d.Renew(t.Context(), grant.ID)
	must.OK(t, err)

	must.OK(t, group[0].RestartEmpty(t.Context()))
	awaitReady(t, d)
	acquire(t, d, "a")
	select {
	case <-grant.Revoked:
	default:
		t.Error("the holder of the forgotten lease was not told")
	}
}

func TestGrantsGoOnWhileTheLeaderIsFrozen(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 3)
	d := open(t, group)
	before := acquire(t, d, "a")
	leader := slices.IndexFunc(group, func(p *cluster.Process) bool {
		res, err := admin.Status(t.Context(), p.Addr)
		must.OK(t, err)
		return res.Leader == res.Header.MemberId
	})
	must.OK(t, group[leader].Freeze())

	awaitReady(t, d)
	must.OK(t, d.Release(t.Context(), before.ID))
	if after := acquire(t, d, "a"); after.Fence <= before.Fence {
		t.Errorf("fence %d follows %d", after.Fence, before.Fence)
	}
}

func TestPingFailsWhenEtcdIsFull(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1, "--quota-backend-bytes", "500000")
	d := open(t, group)
	if _, err := admin.Put(t.Context(), "big", strings.Repeat("x", 1<<20)); err == nil {
		t.Fatal("the put did not exceed the quota")
	}
	must.Is(t, d.Ping(t.Context()), lock.ErrUnavailable, "space exceeded")
}

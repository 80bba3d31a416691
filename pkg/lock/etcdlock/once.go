package etcdlock

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
)

// AcquireOnce implements [lock.OnceAcquirer]. etcd tells no time, so a period is
// measured between the wall clocks of two Drivers.
func (d *Driver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return once.Acquire(ctx, d, d.runs, req)
}

// runs has a key for each name's last run. Its etcd lease only removes it, and
// does not time the period, because every election starts that lease again.
type runs struct {
	conn   *conn
	prefix string
}

func (r runs) Last(ctx context.Context, name string) (once.Run, error) {
	var found *clientv3.GetResponse
	err := r.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) (err error) {
		found, err = client.Get(ctx, r.prefix+name)
		return err
	})
	if err != nil || len(found.Kvs) == 0 {
		return once.Run{}, err
	}
	run, err := once.Decode(found.Kvs[0].Value)
	if err != nil {
		return run, fmt.Errorf("key %q is %w", r.prefix+name, err)
	}
	return run, nil
}

func (r runs) Begin(ctx context.Context, name, owner string, keep time.Duration) error {
	return r.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
		expiry, err := client.Grant(ctx, wholeSeconds(keep)+1) // it starts a moment before the run
		if err != nil {
			return err
		}
		record, err := once.Encode(owner, keep)
		if err != nil {
			return err
		}
		put, err := client.Put(ctx, r.prefix+name, string(record), clientv3.WithLease(expiry.ID), clientv3.WithPrevKV())
		if err == nil && put.PrevKv != nil {
			_, _ = client.Revoke(ctx, clientv3.LeaseID(put.PrevKv.Lease)) // it is empty now, and would otherwise stay for up to a month
		}
		return err
	})
}

package main

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/stack"
)

// A mutex is one client's handle on a lock, with connections of its own.
type mutex struct {
	lock, unlock func(context.Context) error
	close        func() error
}

// A library makes mutexes. Those with the same name exclude each other.
type library struct {
	title, backend string
	open           func(addrs []string, name string) (mutex, error)
}

var libraries = []library{
	{"pkg/lock on Redis", "redis", ours("redis")},
	{"redsync", "redis", stockRedsync()},
	{"redsync, retrying every 1 ms", "redis", stockRedsync(redsync.WithRetryDelay(time.Millisecond))},
	{"pkg/lock on etcd", "etcd", ours("etcd")},
	{"etcd's concurrency.Mutex", "etcd", stockEtcd},
	{"pkg/lock on MySQL", "mysql", ours("mysql")},
}

func ours(store string) func([]string, string) (mutex, error) {
	return func(addrs []string, name string) (mutex, error) {
		locker, err := stack.OpenLocker(store, 8*time.Second, addrs...)
		if err != nil {
			return mutex{}, err
		}
		var lease *lock.Lease
		return mutex{
			lock:   func(ctx context.Context) (err error) { lease, err = locker.Acquire(ctx, name); return err },
			unlock: func(ctx context.Context) error { return lease.Release(ctx) },
			close:  locker.Close,
		}, nil
	}
}

// stockRedsync waits for as long as the others do. By default it gives up after 32 tries.
func stockRedsync(options ...redsync.Option) func([]string, string) (mutex, error) {
	return func(addrs []string, name string) (mutex, error) {
		var nodes []*redis.Client
		var pools []redsyncredis.Pool
		for _, addr := range addrs {
			node := redis.NewClient(&redis.Options{Addr: addr})
			nodes, pools = append(nodes, node), append(pools, goredis.NewPool(node))
		}
		m := redsync.New(pools...).NewMutex(name, append([]redsync.Option{redsync.WithTries(math.MaxInt)}, options...)...)
		return mutex{
			lock: m.LockContext,
			unlock: func(ctx context.Context) error {
				if released, err := m.UnlockContext(ctx); !released { // it also reports a node that it never held
					return errors.Join(errors.New("redsync did not release"), err)
				}
				return nil
			},
			close: func() (err error) {
				for _, node := range nodes {
					err = errors.Join(err, node.Close())
				}
				return err
			},
		}, nil
	}
}

func stockEtcd(addrs []string, name string) (mutex, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: addrs, Logger: zap.NewNop()})
	if err != nil {
		return mutex{}, err
	}
	session, err := concurrency.NewSession(client)
	if err != nil {
		return mutex{}, errors.Join(err, client.Close())
	}
	m := concurrency.NewMutex(session, "/stock/"+name)
	return mutex{lock: m.Lock, unlock: m.Unlock, close: func() error { return errors.Join(session.Close(), client.Close()) }}, nil
}

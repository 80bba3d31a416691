package etcdlock

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	reuseWindow = 500 * time.Millisecond
	maxSpares   = 64
)

// A lease is an etcd lease. It carries one ticket at a time, and only the Driver
// that was granted it may reuse or revoke it: to anyone else, it might by now be
// carrying another ticket.
type lease struct {
	id      clientv3.LeaseID
	seconds int64         // what was asked for
	ttl     time.Duration // what was granted
	start   time.Time     // from before the request that started the TTL
}

func (l lease) stale() bool { return time.Since(l.start) > min(reuseWindow, l.ttl/4) }

// spares are recent leases whose tickets have gone.
type spares struct {
	mu     sync.Mutex
	leases []lease
}

func (s *spares) take(seconds int64) (lease, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases = slices.DeleteFunc(s.leases, lease.stale) // so few can be left to expire
	i := slices.IndexFunc(s.leases, func(l lease) bool { return l.seconds == seconds })
	if i < 0 {
		return lease{}, false
	}
	l := s.leases[i]
	s.leases = slices.Delete(s.leases, i, i+1)
	return l, true
}

func (s *spares) keep(l lease) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.stale() || len(s.leases) == maxSpares {
		return false
	}
	s.leases = append(s.leases, l)
	return true
}

// lease returns a lease with no ticket and a TTL of at least ttl, which starts no
// earlier than this call. A spare is still being renewed, so that the ticket can be
// written meanwhile: its start holds only if started gives nil.
func (d *Driver) lease(ctx context.Context, client *clientv3.Client, ttl time.Duration) (l lease, started <-chan error, err error) {
	seconds := wholeSeconds(ttl)
	start, done := time.Now(), make(chan error, 1)
	if spare, ok := d.spares.take(seconds); ok {
		spare.start = start
		go func() {
			_, err := client.KeepAliveOnce(ctx, spare.id)
			done <- err
		}()
		return spare, done, nil
	}
	granted, err := client.Grant(ctx, seconds)
	if err != nil {
		return lease{}, nil, err
	}
	close(done)
	return lease{id: granted.ID, seconds: seconds, ttl: time.Duration(granted.TTL) * time.Second, start: start}, done, nil
}

func wholeSeconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }

// recycle takes back a lease whose ticket has gone. Empty leases are not left to
// pile up, because etcd expires only so many a second, and a dead holder's would
// have to wait behind them.
func (d *Driver) recycle(l lease) {
	if !d.spares.keep(l) {
		d.revoke(l)
	}
}

func (d *Driver) revoke(l lease) {
	d.cleanUp(l.ttl, func(ctx context.Context, client *clientv3.Client) error {
		_, err := client.Revoke(ctx, l.id)
		return lostIfNotFound(err)
	})
}

func keepAlive(ctx context.Context, client *clientv3.Client, id clientv3.LeaseID) (time.Duration, error) {
	renewed, err := client.KeepAliveOnce(ctx, id)
	if err != nil {
		return 0, lostIfNotFound(err)
	}
	return time.Duration(renewed.TTL) * time.Second, nil
}

func lostIfNotFound(err error) error {
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return lock.ErrLost
	}
	return err
}

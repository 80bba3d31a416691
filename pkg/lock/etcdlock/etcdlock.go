package etcdlock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/internal/share"
	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
	"github.com/lockstock/lockstock/pkg/lock/internal/watch"
)

// recheck is how soon a watcher learns that etcd is down, for no event says so.
const recheck = 3 * time.Second

// A Driver is a [lock.Driver] over one namespace of one etcd cluster.
type Driver struct {
	prefix   string
	conn     *conn
	view     *view
	spares   spares
	runs     runs
	watchers *watch.Hub

	mu       sync.Mutex // orders additions to cleaning before Close waits for it
	closing  bool
	cleaning sync.WaitGroup
}

var (
	_ lock.OnceAcquirer = (*Driver)(nil)
	_ lock.Watcher      = (*Driver)(nil)
	_ lock.Describer    = (*Driver)(nil)
)

// New returns a Driver that connects in the background, so etcd need not be up.
// Its keys begin with the path-escaped namespace and a slash. It logs nothing
// unless cfg asks for it, and ignores cfg.Context and cfg.AutoSyncInterval.
func New(cfg clientv3.Config, namespace string) (*Driver, error) {
	if err := ident.Check(namespace, lock.MaxNameLength); err != nil {
		return nil, fmt.Errorf("etcdlock: namespace %w", err)
	}
	if len(cfg.Endpoints) == 0 {
		return nil, errors.New("etcdlock: no endpoints given")
	}
	d := &Driver{prefix: url.PathEscape(namespace) + "/tickets/"}
	d.watchers = d.newHub()
	d.view = newView(d.prefix, d.recycle)
	d.view.line.HoldersChanged = d.watchers.Stir
	d.conn = connect(cfg, d.prefix, d.view.follow)
	d.runs = runs{conn: d.conn, prefix: url.PathEscape(namespace) + "/runs/"}
	return d, nil
}

// newHub returns a hub whose names all share their snapshots.
func (d *Driver) newHub() *watch.Hub {
	snapshots := share.NewRead(func() (*view, error) { return d.snapshot(d.conn.open) })
	return watch.NewHub(recheck, func(name string) (lock.Status, error) {
		now, err := snapshots.Get(d.conn.open)
		if err != nil {
			return lock.Status{}, err
		}
		return now.line.Status(name), nil
	})
}

func (d *Driver) key(id lock.LeaseID) string {
	hash := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s%x", d.prefix, hash[:16])
}

// Renew implements [lock.Driver].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (ttl time.Duration, err error) {
	err = d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
		// The etcd lease can outlive the ticket, so it proves nothing by itself.
		ticket, err := d.ticket(ctx, client, id)
		if err == nil {
			ttl, err = keepAlive(ctx, client, clientv3.LeaseID(ticket.Lease))
		}
		return err
	})
	return ttl, err
}

// Describe implements [lock.Describer].
func (d *Driver) Describe(ctx context.Context, id lock.LeaseID) (lock.Description, error) {
	var stored *mvccpb.KeyValue
	err := d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) (err error) {
		stored, err = d.ticket(ctx, client, id)
		return err
	})
	if err != nil {
		return lock.Description{}, err
	}
	t, err := line.Decode(lock.Fence(stored.CreateRevision), string(stored.Value))
	if err != nil {
		return lock.Description{}, err
	}
	return t.Description(), nil
}

func (d *Driver) ticket(ctx context.Context, client *clientv3.Client, id lock.LeaseID) (*mvccpb.KeyValue, error) {
	found, err := client.Get(ctx, d.key(id))
	if err != nil {
		return nil, err
	}
	if len(found.Kvs) == 0 {
		return nil, lock.ErrLost
	}
	return found.Kvs[0], nil
}

// Release implements [lock.Driver].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	maybeDeleted := false // by an attempt whose reply was lost
	return d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
		res, err := client.Delete(ctx, d.key(id))
		if err != nil {
			maybeDeleted = true
		} else if res.Deleted == 0 && !maybeDeleted {
			return lock.ErrLost
		}
		return err
	})
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	now, err := d.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return now.line.List(prefix), nil
}

// Watch implements [lock.Watcher].
func (d *Driver) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	return d.watchers.Watch(ctx, name, after, wait)
}

// ForceRelease implements [lock.Driver].
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	// A retry must not look again, or it would end the next holder's lease too.
	now, err := d.snapshot(ctx)
	if err != nil {
		return err
	}
	for _, key := range now.holderKeys(name) {
		err := d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
			_, err := client.Delete(ctx, key)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// snapshot reads the line afresh, for the standing view may be a moment behind.
func (d *Driver) snapshot(ctx context.Context) (*view, error) {
	now := newView(d.prefix, nil)
	return now, d.conn.call(ctx, now.load)
}

// Ping implements [lock.Driver]. It writes, because an etcd that is out of space
// still answers reads.
func (d *Driver) Ping(ctx context.Context) error {
	return d.conn.call(ctx, func(ctx context.Context, client *clientv3.Client) error {
		_, err := client.Grant(ctx, 1)
		return err
	})
}

// Close implements [lock.Driver]. It first lets failed acquisitions withdraw, for
// up to [lock.CallTimeout]. Granted leases live on.
func (d *Driver) Close() error {
	d.mu.Lock()
	d.closing = true
	d.mu.Unlock()
	d.cleaning.Wait()
	d.conn.close()
	return nil
}

// cleanUp makes a call in the background. It keeps trying until the Driver closes
// or ttl has passed, which is how long etcd takes to do the same by itself.
func (d *Driver) cleanUp(ttl time.Duration, do operation) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing {
		return
	}
	d.cleaning.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), ttl)
		defer cancel()
		for again := true; again; {
			err := d.conn.call(ctx, do)
			d.mu.Lock()
			again = errors.Is(err, lock.ErrUnavailable) && !d.closing
			d.mu.Unlock()
		}
	})
}

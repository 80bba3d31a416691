package mysqllock

import (
	"context"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/pkg/ident"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/watch"
)

// recheck can be long, because the poll misses no change and tells watchers of an outage.
const recheck = time.Minute

// A Driver is a [lock.Driver] over one namespace of one database.
type Driver struct {
	view     *view
	audience *audience
	courier  *courier
	watchers *watch.Hub
}

var (
	_ lock.OnceAcquirer = (*Driver)(nil)
	_ lock.Watcher      = (*Driver)(nil)
	_ lock.Describer    = (*Driver)(nil)
)

// New returns a Driver that connects when it is first used, so the server need not be up.
// cfg must name a database, and comes from [mysql.ParseDSN] or [mysql.NewConfig]. The
// settings that the Driver depends on override it.
func New(cfg *mysql.Config, namespace string) (*Driver, error) {
	if err := ident.Check(namespace, lock.MaxNameLength); err != nil {
		return nil, fmt.Errorf("mysqllock: namespace %w", err)
	}
	pool, err := openPool(cfg)
	if err != nil {
		return nil, fmt.Errorf("mysqllock: %w", err)
	}
	d := &Driver{view: &view{entries: map[digest]*entry{}}}
	d.watchers = watch.NewHub(recheck, d.status)
	d.audience = &audience{line: &d.view.line, stirWatchers: d.watchers.Stir, names: map[string]int{}, waiters: map[*waiter]bool{}}
	d.view.line.HoldersChanged = d.audience.holdersChanged
	d.courier = startCourier(cfg.Addr, &store{pool: pool, namespace: []byte(namespace), view: d.view}, d.audience)
	return d, nil
}

// Renew implements [lock.Driver].
func (d *Driver) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	key := digestOf(id)
	r, _, err := d.courier.send(ctx, batch{renew: []digest{key}})
	ttl, renewed := r.renewed[key]
	if err == nil && !renewed {
		return 0, lock.ErrLost
	}
	return ttl, err
}

// Release implements [lock.Driver].
func (d *Driver) Release(ctx context.Context, id lock.LeaseID) error {
	key := digestOf(id)
	r, attempts, err := d.courier.send(ctx, batch{release: []digest{key}})
	if err == nil && !r.released[key] && attempts == 1 { // or else an earlier attempt may have ended it
		return lock.ErrLost
	}
	return err
}

// Describe implements [lock.Describer].
func (d *Driver) Describe(ctx context.Context, id lock.LeaseID) (lock.Description, error) {
	if err := d.refresh(ctx); err != nil {
		return lock.Description{}, err
	}
	t := d.view.ticket(digestOf(id))
	if t == nil {
		return lock.Description{}, lock.ErrLost
	}
	return t.Description(), nil
}

// List implements [lock.Driver].
func (d *Driver) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	if err := d.refresh(ctx); err != nil {
		return nil, err
	}
	return d.view.list(prefix), nil
}

// Watch implements [lock.Watcher].
func (d *Driver) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	defer d.audience.attend(name)()
	return d.watchers.Watch(ctx, name, after, wait)
}

func (d *Driver) status(name string) (lock.Status, error) {
	if err := d.refresh(context.Background()); err != nil {
		return lock.Status{}, err
	}
	return d.view.status(name), nil
}

// refresh waits until the view is no older than the call.
func (d *Driver) refresh(ctx context.Context) error {
	_, _, err := d.courier.send(ctx, batch{})
	return err
}

// ForceRelease implements [lock.Driver].
func (d *Driver) ForceRelease(ctx context.Context, name string) error {
	if err := d.refresh(ctx); err != nil {
		return err
	}
	_, _, err := d.courier.send(ctx, batch{withdraw: d.view.holders(name)})
	return err
}

// Ping implements [lock.Driver]. It is one read, except that it writes at first and after a
// failure: a server whose disk is full, or that waits for a replica, still answers reads.
func (d *Driver) Ping(ctx context.Context) error {
	_, _, err := d.courier.send(ctx, batch{probe: true})
	return err
}

// Close implements [lock.Driver]. It first lets failed acquisitions withdraw, for up to
// [lock.CallTimeout]. Granted leases live on.
func (d *Driver) Close() error {
	d.courier.close()
	return d.courier.store.pool.Close()
}

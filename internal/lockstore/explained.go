package lockstore

import (
	"context"
	"errors"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// explained is a driver whose store may be unavailable for a reason that only the
// settings can tell.
type explained struct {
	lock.Driver
	why func(unavailable error) error
}

func (d explained) explain(err error) error {
	if errors.Is(err, lock.ErrUnavailable) {
		return d.why(err)
	}
	return err
}

func (d explained) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	grant, err := d.Driver.Acquire(ctx, req)
	return grant, d.explain(err)
}

func (d explained) Renew(ctx context.Context, id lock.LeaseID) (time.Duration, error) {
	ttl, err := d.Driver.Renew(ctx, id)
	return ttl, d.explain(err)
}

func (d explained) Release(ctx context.Context, id lock.LeaseID) error {
	return d.explain(d.Driver.Release(ctx, id))
}

func (d explained) List(ctx context.Context, prefix string) ([]lock.Status, error) {
	locks, err := d.Driver.List(ctx, prefix)
	return locks, d.explain(err)
}

func (d explained) ForceRelease(ctx context.Context, name string) error {
	return d.explain(d.Driver.ForceRelease(ctx, name))
}

func (d explained) Ping(ctx context.Context) error { return d.explain(d.Driver.Ping(ctx)) }

// The rest keep the wrapper from hiding its driver's optional interfaces.

func (d explained) ListPage(ctx context.Context, q lock.Query) (lock.Page, error) {
	page, err := lock.ListPage(ctx, d.Driver, q)
	return page, d.explain(err)
}

func (d explained) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	grant, err := lock.AcquireOnce(ctx, d.Driver, req)
	return grant, d.explain(err)
}

func (d explained) Watch(ctx context.Context, name string, after lock.State, wait time.Duration) (lock.Status, error) {
	status, err := lock.Watch(ctx, d.Driver, name, after, wait)
	return status, d.explain(err)
}

func (d explained) Describe(ctx context.Context, id lock.LeaseID) (lock.Description, error) {
	lease, err := lock.Describe(ctx, d.Driver, id)
	return lease, d.explain(err)
}

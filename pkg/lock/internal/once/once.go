// Package once implements [lock.OnceAcquirer] for any driver that can store one small
// record for each name.
//
// A lease cannot stand for a period, because it ends with its holder and lasts an hour
// at most. So the start of the last run is a record of its own. It is read and written
// under the name's lease, which is why a store needs no compare-and-swap for it.
package once

import (
	"context"
	"errors"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A Run is the record of a name's last run. The zero Run means that there is none.
type Run struct {
	Owner string
	Ago   time.Duration // since it began, by the store's clock if it has one
	Keep  time.Duration // for how long after it began the record is kept
}

// Records are a store's runs. The methods fail as those of a [lock.Driver] do.
type Records interface {
	// Last may return a run that has been kept for longer than it asked.
	Last(ctx context.Context, name string) (Run, error)

	// Begin replaces the name's record with that of a run that begins now. The record
	// must be as durable as a lease, and be removed some time after keep has passed.
	Begin(ctx context.Context, name, owner string, keep time.Duration) error
}

// Acquire is [lock.OnceAcquirer.AcquireOnce].
func Acquire(ctx context.Context, d lock.Driver, records Records, req lock.Request) (lock.Grant, error) {
	// Most callers are turned away here, so they never hold the lock against one whose run is due.
	if _, err := lastIfDue(ctx, records, req); err != nil {
		return lock.Grant{}, err
	}
	req.Wait = 0
	grant, err := d.Acquire(ctx, req)
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		if _, err = lastIfDue(ctx, records, req); err == nil {
			err = &lock.TooSoonError{Name: req.Names[0], Owner: held.Owner, Held: true}
		}
	}
	if err != nil {
		return lock.Grant{}, err
	}

	last, err := lastIfDue(ctx, records, req)
	if err == nil {
		// A run with a short period must not cut short the record of one with a long period.
		err = records.Begin(ctx, req.Names[0], req.Owner, max(req.OncePer, last.Keep-last.Ago))
	}
	if err == nil {
		// Had the lease ended meanwhile, another run could have read the same old record.
		grant.Start = time.Now()
		_, err = d.Renew(ctx, grant.ID)
	}
	if err != nil {
		_ = d.Release(context.WithoutCancel(ctx), grant.ID) // if this fails, the lease expires
		return lock.Grant{}, err
	}
	return grant, nil
}

// lastIfDue returns the last run, or a [*lock.TooSoonError] if it is too recent.
func lastIfDue(ctx context.Context, records Records, req lock.Request) (Run, error) {
	last, err := records.Last(ctx, req.Names[0])
	if err == nil && last != (Run{}) && last.Ago < min(req.OncePer, last.Keep) {
		err = &lock.TooSoonError{Name: req.Names[0], Owner: last.Owner, Ago: max(last.Ago, 0)}
	}
	return last, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	product   = "sneakers"
	units     = 1000
	buyers    = 5000
	atOnce    = 60
	killAfter = units / 5 // orders
)

// A result is what one sale measured.
type result struct {
	shop.Tally
	shop.Books
	killed      int
	took, pause time.Duration // pause is the longest time with no answer
}

// compare runs the sale both ways, and fails if the safe run was wrong.
func compare(ctx context.Context, s *stage, out screen) error {
	out.printf("\n%s\n", out.paint(bold, fmt.Sprintf("Flash sale: %d units, %d buyers, %d replicas behind a load balancer", units, buyers, replicaCount)))

	out.printf("\n1. Each replica locks the product with a mutex of its own.\n")
	d, err := s.deployUnsafe(ctx)
	if err != nil {
		return err
	}
	unsafe, err := sell(ctx, d, out, nil)
	if err != nil {
		return err
	}

	out.printf("\n2. The replicas share a lock in etcd, and one is killed while it holds it.\n")
	if d, err = s.deploySafe(ctx); err != nil {
		return err
	}
	locker, err := stack.OpenLocker("etcd", lockTTL, s.etcd)
	if err != nil {
		return err
	}
	defer locker.Close()
	safe, err := sell(ctx, d, out, locker)
	if err != nil {
		return err
	}

	out.table(unsafe, safe)
	if err := safe.check(); err != nil {
		return fmt.Errorf("the sale under the distributed lock was wrong:\n%w", err)
	}
	out.printf("\nThe distributed lock sold exactly the stock. To try it yourself: make run\n")
	return nil
}

func (r result) check() error {
	err := r.Check(units)
	if r.Confirmed != units || r.SoldOut != buyers-units {
		err = errors.Join(err, fmt.Errorf("%d buyers got an order and %d were refused, with %d units for sale", r.Confirmed, r.SoldOut, units))
	}
	return err
}

// sell runs the sale. Given the replicas' locker, it kills a holder on the way.
func sell(ctx context.Context, d *stack.Stack, out screen, locker *lock.Locker) (result, error) {
	var r result
	defer d.Client.Close()
	if err := d.Client.CreateProduct(ctx, product, units); err != nil {
		return r, err
	}

	progress := out.progress(buyers)
	work, running := errgroup.WithContext(ctx)
	selling, saleOver := context.WithCancelCause(running)
	defer saleOver(nil)
	sale := &shop.Sale{Client: d.Client}
	strike := sync.OnceFunc(func() {
		work.Go(func() error {
			holder, err := d.Replicas.FreezeHolder(selling, locker, "product/"+product)
			if err != nil {
				return errors.Join(err, context.Cause(selling))
			}
			holder.Kill()
			r.killed++
			progress.note(fmt.Sprintf("kill -9 %d after %d orders; its lock expires within %v", holder.PID(), sale.Tally().Confirmed, lockTTL))
			return nil
		})
	})

	start := time.Now()
	sale.OnAnswer = func(t shop.Tally) {
		elapsed := time.Since(start)
		r.Tally, r.took, r.pause = t, elapsed, max(r.pause, elapsed-r.took)
		progress.show(t)
		if locker != nil && t.Confirmed >= killAfter {
			strike()
		}
	}
	work.Go(func() error {
		defer saleOver(errors.New("the sale ended before a holder was caught"))
		return sale.Run(running, atOnce, shop.Buyers(buyers, shop.One(product)))
	})
	err := work.Wait()
	if err != nil {
		return r, err
	}
	progress.finish(r.Tally)
	r.Books, err = sale.Books(ctx, product)
	return r, err
}

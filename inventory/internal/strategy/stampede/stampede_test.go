package stampede_test

import (
	"crypto/rand"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/store/format"
	"github.com/lockstock/lockstock/inventory/internal/strategy/stampede"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestOnlyRefusalsPassTheLock(t *testing.T) {
	order := func(products ...string) stock.Command {
		o := stock.PlaceOrder{ID: rand.Text()}
		for _, id := range products {
			o.Lines = append(o.Lines, stock.Line{ProductID: id, Quantity: 1})
		}
		return o
	}
	for name, c := range map[string]struct {
		goods stock.Resource
		buy   func() stock.Command
	}{
		"order":  {"product/a", func() stock.Command { return order("a") }},
		"basket": {"product/a", func() stock.Command { return order("plenty", "a") }},
		"claim":  {"coupon/a", func() stock.Command { return stock.ClaimCoupon{ID: rand.Text(), CouponID: "a", UserID: "ann"} }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newShop(t)
				s.want("", stock.CreateGoods{Resource: c.goods, Settings: stock.Settings{Published: true}})
				s.want("", stock.CreateGoods{Resource: "product/plenty", Settings: stock.Settings{Published: true}, Stock: 9})
				s.want(stock.SoldOut, c.buy())

				// Each lease is held for a minute, which a command that needs it must wait out.
				waits := func(code stock.Code) bool {
					lease, err := s.locker.Acquire(t.Context(), string(c.goods))
					must.OK(t, err)
					began := time.Now()
					release := time.AfterFunc(time.Minute, func() { _ = lease.Release(t.Context()) })
					s.want(code, c.buy())
					release.Stop()
					must.OK(t, lease.Release(t.Context()))
					return time.Since(began) > 0
				}
				must.Equal(t, "a second refusal waits", waits(stock.SoldOut), false)
				s.want("", stock.Adjust{Resource: c.goods, Delta: 1})
				must.Equal(t, "a sale waits", waits(""), true)
				s.want(stock.SoldOut, c.buy())
				time.Sleep(time.Minute)
				must.Equal(t, "a refusal long after the last waits", waits(stock.SoldOut), true)
			})
		})
	}
}

type shop struct {
	*stampede.Shortcut
	t      *testing.T
	locker *lock.Locker
}

func newShop(t *testing.T) shop {
	db, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "shop.db"))
	must.OK(t, err)
	locker := must.CloseLater(t, lock.New(memlock.New(), lock.Options{}))
	usual := engine.New(engine.Config{
		Store: must.CloseLater(t, db), Guard: engine.Locks(locker), Limits: engine.Limits{BatchMax: 10, QueueMax: 10},
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	refusing := usual.Twin()
	refusing.Store, refusing.Guard = store.Refusing{Store: db}, engine.NoLocks
	t.Cleanup(usual.Close)
	t.Cleanup(refusing.Close)
	return shop{stampede.New(usual, refusing), t, locker}
}

// want takes an empty code for success.
func (s shop) want(code stock.Code, cmd stock.Command) {
	s.t.Helper()
	reply, err := s.Submit(s.t.Context(), must.Get(format.NewRequest(rand.Text(), "test", cmd)))
	must.OK(s.t, err)
	var got stock.Code
	if reply.Refusal != nil {
		got = reply.Refusal.Code
	}
	must.Equal(s.t, "the refusal", got, code)
}

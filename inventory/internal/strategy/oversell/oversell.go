// Package oversell has the strategies that are wrong on purpose. None of them checks its
// commit. They show in the demo what goes wrong, and prove that the tests can see it.
package oversell

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
)

// Local takes a mutex inside this process. That is right on one replica, and oversells on two.
var Local = strategy.Strategy{
	Name: "unsafe-local", Objection: unlessAllowed,
	Start: func(p *strategy.Parts) engine.Writer {
		mutexes := lock.New(memlock.New(), lock.Options{})
		p.OnStop(func() { _ = mutexes.Close() }) // memory cannot fail to close
		return unchecked(p, engine.Locks(mutexes))
	},
}

// Unfenced takes the distributed locks, and then trusts them however long its write takes.
// It is right until a holder is paused past its TTL.
var Unfenced = strategy.Strategy{
	Name: "unsafe-unfenced", UsesLocks: true, Objection: unlessAllowed,
	Start: func(p *strategy.Parts) engine.Writer { return unchecked(p, trusting{p.Locks()}) },
}

// None takes no lock, and oversells even on one replica. An engine never runs two batches on
// one resource, so it takes several engines to get that wrong.
var None = strategy.Strategy{
	Name: "unsafe-none", Objection: unlessAllowed,
	Start: func(p *strategy.Parts) engine.Writer {
		all := rivals{unchecked(p, engine.NoLocks)}
		for len(all) < 8 {
			all = append(all, all[0].Twin())
			p.OnStop(all[len(all)-1].Close)
		}
		return all
	},
}

func unlessAllowed(s strategy.Settings) string {
	if s.AllowUnsafe {
		return ""
	}
	return "oversells, and starts only with --allow-unsafe"
}

func unchecked(p *strategy.Parts, guard engine.Guard) *engine.Engine {
	p.Log.Warn("this strategy oversells", "strategy", p.Name())
	c := p.Config(guard)
	c.Store = store.Unchecked{Store: p.DB}
	return p.Engine(c)
}

// trusting gives out permits that never learn of their loss.
type trusting struct{ engine.Guard }

func (t trusting) Admit(ctx context.Context, names []string, wait time.Duration) (engine.Permit, error) {
	permit, err := t.Guard.Admit(ctx, names, wait)
	return trusted{permit}, err
}

type trusted struct{ engine.Permit }

func (trusted) Context() context.Context { return context.Background() }

// rivals gives each command to any one of its engines.
type rivals []*engine.Engine

func (r rivals) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	return r[rand.N(len(r))].Submit(ctx, req)
}

func (rivals) Blocked(stock.Resource) bool { return false }

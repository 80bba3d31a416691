package strategy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/outage"
)

// Parts are what a strategy builds its write path from. [Strategy.Open] opens the clients
// before the service listens, and [Parts.Start] adds the rest once the database answers.
type Parts struct {
	Settings
	Locker *lock.Locker  // nil unless the strategy uses locks
	Redis  *redis.Client // nil unless it uses Redis

	httpapi.Front
	DB                           *store.Store
	DatabaseUp, LocksUp, RedisUp engine.Up

	strategy   Strategy
	needsRedis bool
	unguarded  prometheus.Counter
	stops      []func()
}

// Open makes clients of the stores that the strategy uses, with settings that [Strategy.Checks]
// has accepted. It does not wait for the stores. Close the result.
func (st Strategy) Open(s Settings) (p *Parts, err error) {
	p = &Parts{Settings: s, strategy: st}
	if st.UsesRedis {
		options, err := redisOptions(s.RedisURL)
		if err != nil {
			return nil, err
		}
		p.Redis = redis.NewClient(options)
	}
	if st.UsesLocks {
		if p.Locker, err = backend.Open(s.Locks); err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
}

// Start starts watching the stores for outages, and builds the write path. Call [Parts.Stop]
// before closing the database.
func (p *Parts) Start(service httpapi.Front, db *store.Store) engine.Writer {
	p.Front, p.DB = service, db
	p.DatabaseUp, p.LocksUp = p.watch("database", db.Ping), p.watch("lock store", p.pingLocks)
	if p.Redis != nil {
		p.RedisUp = p.watch("redis", p.pingRedis)
	}
	p.unguarded = promauto.With(p.Metrics).NewCounter(prometheus.CounterOpts{
		Name: "inventory_optimistic_batches_total", Help: "Batches that went ahead without locks, because the lock store failed.",
	})
	return p.strategy.Start(p)
}

func (p *Parts) watch(name string, ping func(context.Context) error) engine.Up {
	w := outage.Start(p.Front, name, ping)
	p.OnStop(w.Stop)
	return w.Up
}

// Locks returns the guard that takes distributed locks, and does as --lock-on-unavailable says.
func (p *Parts) Locks() engine.Guard {
	locks := engine.WhileUp(engine.Locks(p.Locker), p.LocksUp)
	if !p.SellsWithoutLocks() {
		return locks
	}
	seldom := rate.Sometimes{Interval: 10 * time.Second}
	return engine.OrOptimistic(locks, func() {
		p.unguarded.Inc()
		seldom.Do(func() { p.Log.Warn("selling without locks, under the revision check alone") })
	})
}

// Config returns the usual configuration of an engine with a guard, for a strategy to vary.
func (p *Parts) Config(guard engine.Guard) engine.Config {
	return engine.Config{Store: p.DB, Guard: engine.WhileUp(guard, p.DatabaseUp), Limits: p.Limits, Registry: p.Metrics, Log: p.Log}
}

// Engine starts an engine, which stops with the rest.
func (p *Parts) Engine(c engine.Config) *engine.Engine {
	e := engine.New(c)
	p.OnStop(e.Close)
	return e
}

// Name returns the strategy's.
func (p *Parts) Name() string { return p.strategy.Name }

// Namespace returns the prefix of this shop's keys in Redis. It has the database's id, so that
// shops that share a Redis do not run each other's commands.
func (p *Parts) Namespace() string { return p.Settings.Locks.Namespace + ":" + p.DB.ID() }

// NeedRedis makes [Parts.Ready] fail while Redis does not answer.
func (p *Parts) NeedRedis() { p.needsRedis = true }

// Ready returns nil if the stores answer that the write path cannot do without.
func (p *Parts) Ready(ctx context.Context) error {
	err := p.DB.Ping(ctx)
	if !p.SellsWithoutLocks() {
		err = errors.Join(err, p.pingLocks(ctx))
	}
	if p.needsRedis {
		err = errors.Join(err, p.pingRedis(ctx))
	}
	return err
}

func (p *Parts) pingLocks(ctx context.Context) error {
	if p.Locker == nil {
		return nil
	}
	return p.Locker.Ping(ctx)
}

func (p *Parts) pingRedis(ctx context.Context) error { return p.Redis.Ping(ctx).Err() }

// OnStop has [Parts.Stop] call a function, before those that were given earlier.
func (p *Parts) OnStop(stop func()) { p.stops = append(p.stops, stop) }

// Stop ends the write path, and waits for the batches that are writing.
func (p *Parts) Stop() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
}

// Close closes the clients.
func (p *Parts) Close() (err error) {
	if p.Locker != nil {
		err = p.Locker.Close()
	}
	if p.Redis != nil {
		err = errors.Join(err, p.Redis.Close())
	}
	return err
}

package main

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/outage"
)

// A method is a recipe with clients of the stores that it needs.
type method struct {
	*guarding
	recipe
	guard  guard.Strategy
	locker *lock.Locker  // if the recipe is locked; the guard owns it
	redis  *redis.Client // if there is a front
}

func (g *guarding) open(db database, log *slog.Logger) (*method, error) {
	r, err := g.choose(db)
	if err != nil {
		return nil, err
	}
	if r.oversells {
		log.Warn("this strategy oversells", "strategy", g.strategy)
	}
	m := &method{guarding: g, recipe: r}
	if r.lockless != nil {
		m.guard = r.lockless()
	} else {
		if m.locker, err = g.openLocker(db); err != nil {
			return nil, err
		}
		m.guard = r.locked(m.locker)
	}
	if r.front != nil {
		opts, err := redisOptions(g.redisURL)
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		m.redis = redis.NewClient(opts)
	}
	return m, nil
}

// start watches the method's stores and starts its write path.
func (m *method) start(db *store.Store, dbID string, databaseUp guard.Up, limits engine.Limits, service httpapi.Front) (w writer, stop func()) {
	var watches []*outage.Watch
	watch := func(name string, ping func(context.Context) error) guard.Up {
		w := outage.Start(service, name, ping)
		watches = append(watches, w)
		return w.Up
	}
	p := parts{
		db: db, dbID: dbID, redis: m.redis, namespace: m.locks.Namespace + ":" + dbID, limits: limits, metrics: service.Metrics, log: service.Log,
		databaseUp: databaseUp, locksUp: watch("lock store", m.guard.Ping),
	}
	m.guard.Guard = m.withOutages(m.guard.Guard, p.locksUp, databaseUp, p.metrics, p.log)
	if p.strategy = m.guard; m.front == nil {
		w = direct(p)
	} else {
		p.redisUp = watch("redis", m.pingRedis)
		w = m.front(p)
	}
	return w, func() {
		w.close()
		for _, watch := range watches {
			watch.Stop()
		}
	}
}

// ready returns nil if the stores answer that the method cannot do without.
func (m *method) ready(ctx context.Context) error {
	if m.queues {
		return errors.Join(m.guard.Ping(ctx), m.pingRedis(ctx))
	}
	return m.guard.Ping(ctx)
}

func (m *method) pingRedis(ctx context.Context) error { return m.redis.Ping(ctx).Err() }

func (m *method) Close() error {
	if m.redis == nil {
		return m.guard.Close()
	}
	return errors.Join(m.guard.Close(), m.redis.Close())
}

func (g *guarding) openLocker(db database) (*lock.Locker, error) {
	if err := g.defaultLocks(db); err != nil {
		return nil, err
	}
	return backend.Open(g.locks)
}

// defaultLocks fills in the lock store's settings that follow from the database's.
func (g *guarding) defaultLocks(db database) error {
	if g.locks.Backend == "" {
		if db.driver == "mysql" {
			// Replicas on several hosts would not see each other's file locks.
			return errors.New("--db-driver mysql needs --lock-backend, such as redis or etcd")
		}
		g.locks.Backend = "file"
	}
	g.locks.Dir = filepath.Join(db.dataDir, "locks")
	return nil
}

// withOutages returns the guard, with what it does while either store is down.
func (g *guarding) withOutages(locks guard.Guard, locksUp, databaseUp guard.Up, metrics prometheus.Registerer, log *slog.Logger) guard.Guard {
	unguarded := promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "inventory_optimistic_batches_total", Help: "Batches that went ahead without locks, because the lock store failed.",
	})
	locks = guard.WhileUp(locks, locksUp)
	if g.onUnavailable == "optimistic" {
		seldom := rate.Sometimes{Interval: 10 * time.Second}
		locks = guard.OrOptimistic(locks, func() {
			unguarded.Inc()
			seldom.Do(func() { log.Warn("selling without locks, under the revision check alone") })
		})
	}
	return guard.WhileUp(locks, databaseUp)
}

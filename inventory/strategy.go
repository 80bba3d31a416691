package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"github.com/spf13/pflag"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/outage"
)

// A recipe is one value of --strategy.
type recipe struct {
	// It has one of these.
	lockless func() guard.Strategy
	locked   func(*lock.Locker) guard.Strategy

	// front puts something that needs --redis-url before the engine.
	front func(parts) writer

	rowLocks  bool // which SQLite does not have
	queues    bool // through Redis, to an elected worker
	oversells bool
}

var strategies = map[string]recipe{
	"lock":            {locked: guard.Lock},
	"pessimistic":     {lockless: guard.Pessimistic, rowLocks: true},
	"optimistic":      {lockless: guard.Optimistic},
	"conditional":     {lockless: guard.Conditional},
	"queue":           {locked: guard.Lock, front: queued, queues: true},
	"preload":         {locked: guard.Lock, front: preloaded},
	"unsafe-local":    {lockless: guard.UnsafeLocal, oversells: true},
	"unsafe-unfenced": {locked: guard.UnsafeUnfenced, oversells: true},
	"unsafe-none":     {lockless: guard.UnsafeNone, oversells: true},
}

func strategyNames() string { return strings.Join(slices.Sorted(maps.Keys(strategies)), ", ") }

// guarding is the settings that say how batches are kept apart.
type guarding struct {
	strategy      string
	allowUnsafe   bool
	locks         backend.Config
	onUnavailable string
	redisURL      string
}

func (g *guarding) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&g.strategy, "strategy", "lock", "one of "+strategyNames()+"; the unsafe ones oversell")
	flags.BoolVar(&g.allowUnsafe, "allow-unsafe", false, "allow a strategy that oversells")
	flags.StringVar(&g.redisURL, "redis-url", "", "`URL` of the Redis for the strategies queue and preload; best set in the environment")
	g.locks.AddFlags(flags, 3*time.Second, "file, with SQLite")
	flags.StringVar(&g.onUnavailable, "lock-on-unavailable", "fail", "with the lock store down, fail answers 503, and optimistic sells under the revision check alone")
}

// choose returns the recipe, if it can work with the other settings.
func (g *guarding) choose(db database) (recipe, error) {
	switch r, known := strategies[g.strategy]; {
	case g.onUnavailable != "fail" && g.onUnavailable != "optimistic":
		return r, fmt.Errorf("--lock-on-unavailable %q is not fail or optimistic", g.onUnavailable)
	case !known:
		return r, fmt.Errorf("--strategy %q is not one of %s", g.strategy, strategyNames())
	case r.oversells && !g.allowUnsafe:
		return r, fmt.Errorf("--strategy %s oversells, and starts only with --allow-unsafe", g.strategy)
	case r.rowLocks && db.driver == "sqlite":
		return r, fmt.Errorf("--strategy %s needs --db-driver mysql, because SQLite has no row locks", g.strategy)
	case r.front != nil && g.redisURL == "":
		return r, fmt.Errorf("--strategy %s needs --redis-url", g.strategy)
	case r.queues && g.onUnavailable == "optimistic":
		return r, fmt.Errorf("--strategy %s elects its worker in the lock store, and so takes no --lock-on-unavailable optimistic", g.strategy)
	default:
		return r, nil
	}
}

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
		if m.redis, err = openRedis(g.redisURL); err != nil {
			return nil, errors.Join(err, m.Close())
		}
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
	if g.locks.Backend == "" {
		if db.driver == "mysql" {
			// Replicas on several hosts would not see each other's file locks.
			return nil, errors.New("--db-driver mysql needs --lock-backend, such as redis or etcd")
		}
		g.locks.Backend = "file"
	}
	g.locks.Dir = filepath.Join(db.dataDir, "locks")
	return backend.Open(g.locks)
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

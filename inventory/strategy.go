package main

import (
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
	"github.com/spf13/pflag"
	"golang.org/x/time/rate"

	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

// A recipe is one value of --strategy. It has one of the two kinds of guard.
type recipe struct {
	lockless  func() guard.Strategy
	locked    func(*lock.Locker) guard.Strategy
	oversells bool
}

var strategies = map[string]recipe{
	"lock":            {locked: guard.Lock},
	"optimistic":      {lockless: guard.Optimistic},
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
}

func (g *guarding) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&g.strategy, "strategy", "lock", "one of "+strategyNames()+"; the unsafe ones oversell")
	flags.BoolVar(&g.allowUnsafe, "allow-unsafe", false, "allow a strategy that oversells")
	g.locks.AddFlags(flags, 3*time.Second, "file, with SQLite")
	flags.StringVar(&g.onUnavailable, "lock-on-unavailable", "fail", "with the lock store down, fail answers 503, and optimistic sells under the revision check alone")
}

func (g *guarding) open(db database, log *slog.Logger) (guard.Strategy, error) {
	if g.onUnavailable != "fail" && g.onUnavailable != "optimistic" {
		return guard.Strategy{}, fmt.Errorf("--lock-on-unavailable %q is not fail or optimistic", g.onUnavailable)
	}
	r, ok := strategies[g.strategy]
	if !ok {
		return guard.Strategy{}, fmt.Errorf("--strategy %q is not one of %s", g.strategy, strategyNames())
	}
	if r.oversells {
		if !g.allowUnsafe {
			return guard.Strategy{}, fmt.Errorf("--strategy %s oversells, and starts only with --allow-unsafe", g.strategy)
		}
		log.Warn("this strategy oversells", "strategy", g.strategy)
	}
	if r.lockless != nil {
		return r.lockless(), nil
	}
	locker, err := g.openLocker(db)
	if err != nil {
		return guard.Strategy{}, err
	}
	return r.locked(locker), nil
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

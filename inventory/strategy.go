package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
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

package main

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/guard"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy/preload"
	"github.com/lockstock/lockstock/inventory/internal/strategy/queue"
)

// A writer is the write path of a strategy: an engine, and what stands in front of it.
type writer struct {
	engine.Submitter
	blocked func(stock.Resource) bool
	close   func()
}

func (w writer) Blocked(r stock.Resource) bool { return w.blocked(r) }

// parts are what a writer is built from.
type parts struct {
	db        *store.Store
	dbID      string // keeps shops that share a Redis from running each other's commands
	strategy  guard.Strategy
	redis     *redis.Client
	namespace string
	limits    engine.Limits
	metrics   prometheus.Registerer
	log       *slog.Logger

	databaseUp, locksUp, redisUp guard.Up
}

func (p parts) lockless() guard.Strategy {
	s := guard.Optimistic()
	s.Guard = guard.WhileUp(s.Guard, p.databaseUp)
	return s
}

func direct(p parts) writer {
	e := engine.New(p.db, p.strategy, p.limits, p.metrics, p.log)
	return writer{e, e.Blocked, e.Close}
}

// queued uses the strategy's locks only to elect the worker. One writer needs no others.
func queued(p parts) writer {
	roomy := p.limits
	roomy.QueueMax *= 2 // an engine holds some room back, and must take all that is on the stream
	e := engine.New(p.db, p.lockless(), roomy, p.metrics, p.log)
	q := queue.Start(queue.Config{
		Redis: p.redis, Namespace: p.namespace, Engine: e,
		Election: guard.WhileUp(p.strategy.Guard, p.redisUp), WorkerLock: "queue/worker/" + p.dbID,
		Needs: []guard.Up{p.databaseUp, p.locksUp, p.redisUp}, Limits: p.limits, Log: p.log,
	})
	return writer{q, e.Blocked, func() {
		q.Close()
		e.Close()
	}}
}

func preloaded(p parts) writer {
	named := func(name string, s guard.Strategy) *engine.Engine {
		return engine.New(p.db, s, p.limits, prometheus.WrapRegistererWith(prometheus.Labels{"engine": name}, p.metrics), p.log)
	}
	locked, lockless := named("locked", p.strategy), named("lockless", p.lockless())
	gate := preload.Start(preload.Config{
		Redis: p.redis, RedisUp: p.redisUp, Namespace: p.namespace, Store: p.db, Locked: locked, Lockless: lockless, Log: p.log,
	})
	return writer{gate, locked.Blocked, func() {
		lockless.Close()
		locked.Close()
		gate.Close()
	}}
}

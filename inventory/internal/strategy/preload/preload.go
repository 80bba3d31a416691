// Package preload counts stock down in Redis before a buyer stands in line for the
// lock, and lets a buyer who finds none left skip the line.
//
// The count only chooses between two engines, and answers nobody. A buyer who finds
// none left is still decided against the database, under the revision check. So a
// retry gets its order back, and a wrong count costs time and never a sale.
package preload

import (
	"context"
	"errors"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy"
)

// Strategy puts a [Gate] in front of two engines: the default one, and one that takes no locks.
var Strategy = strategy.Strategy{
	Name: "preload", UsesLocks: true, UsesRedis: true,
	Start: func(p *strategy.Parts) engine.Writer {
		labelled := func(name string, guard engine.Guard) *engine.Engine {
			c := p.Config(guard)
			c.Registry = prometheus.WrapRegistererWith(prometheus.Labels{"engine": name}, c.Registry)
			return p.Engine(c)
		}
		locked := labelled("locked", p.Locks())
		gate := Start(Config{
			Redis: p.Redis, RedisUp: p.RedisUp, Namespace: p.Namespace(), Store: p.DB, Log: p.Log,
			Locked: locked, Lockless: labelled("lockless", engine.NoLocks),
		})
		p.OnStop(gate.Close)
		return strategy.InFront(gate, locked)
	},
}

// Config is what a gate is made of.
type Config struct {
	// Redis must have timeouts, and must not retry.
	Redis     *redis.Client
	RedisUp   engine.Up
	Namespace string

	// Store is where counts are loaded from.
	Store *store.Store

	// Lockless runs the buyers who find none left, and Locked everything else.
	Locked, Lockless engine.Submitter

	Log *slog.Logger
}

// A Gate stands in front of two engines. It is safe for concurrent use.
type Gate struct {
	locked, lockless engine.Submitter
	counts           *counts
}

// Start returns a gate that is ready for commands.
func Start(c Config) *Gate {
	return &Gate{locked: c.Locked, lockless: c.Lockless, counts: startCounts(c)}
}

// Close must follow the last [Gate.Submit].
func (g *Gate) Close() { g.counts.steps.Close() }

// Submit keeps the promises of [engine.Engine.Submit].
func (g *Gate) Submit(ctx context.Context, req stock.Request) (stock.Reply, error) {
	if wanted := demand(req.Command); wanted != nil {
		return g.buy(ctx, req, wanted)
	}
	reply, err := g.locked.Submit(ctx, req)
	if reply.Refusal == nil && movesStock(req.Command) {
		g.counts.forget(req.Resources)
	}
	return reply, err
}

// buy runs a request that takes units, and corrects the counts by what came of it.
func (g *Gate) buy(ctx context.Context, req stock.Request, wanted units) (reply stock.Reply, err error) {
	found := g.counts.take(ctx, wanted)
	if found == noneLeft {
		reply, err = g.lockless.Submit(ctx, req)
	}
	if found != noneLeft || errors.Is(err, engine.ErrBusy) {
		reply, err = g.locked.Submit(ctx, req)
	}

	decided := err == nil && !reply.Replayed
	sold := decided && reply.Refusal == nil
	soldOut := decided && !sold && reply.Refusal.Code == stock.SoldOut
	switch {
	case found == taken && soldOut, found != taken && sold: // the counts are wrong
		g.counts.forget(req.Resources)
	case found == taken && !sold:
		g.counts.giveBack(wanted)
	}
	return reply, err
}

// units are how many of each product or coupon.
type units map[stock.Resource]int64

// demand returns what a command takes out of stock, if that is all that it does to it.
func demand(cmd stock.Command) units {
	switch c := cmd.(type) {
	case stock.ClaimCoupon:
		return units{stock.KindCoupon.Resource(c.CouponID): 1}
	case stock.PlaceOrder:
		if c.Replaces == "" {
			wanted := units{}
			for _, line := range c.Lines {
				wanted[stock.KindProduct.Resource(line.ProductID)] += line.Quantity
			}
			return wanted
		}
	}
	return nil
}

// movesStock reports whether a command that has no [demand] can change a count.
func movesStock(cmd stock.Command) bool {
	switch c := cmd.(type) {
	case stock.Confirm:
		return c.Retake
	case stock.Revoke:
		return c.Restock
	case stock.Adjust, stock.AdjustMany, stock.Cancel, stock.Expire, stock.Return, stock.PlaceOrder:
		return true
	default:
		return false
	}
}

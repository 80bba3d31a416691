// Package lockless has the safe strategies that need nothing but the database.
package lockless

import (
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy"
)

// Optimistic takes no lock. Of two batches that race for a resource, the revision check
// refuses the second, which is then loaded and decided again.
var Optimistic = strategy.Strategy{
	Name:  "optimistic",
	Start: func(p *strategy.Parts) engine.Writer { return on(p, p.DB) },
}

// Conditional is [Optimistic], except that plain sales conflict only when the stock runs out.
var Conditional = strategy.Strategy{
	Name:  "conditional",
	Start: func(p *strategy.Parts) engine.Writer { return on(p, store.Conditional{Store: p.DB}) },
}

// Pessimistic has batches wait for each other in the database, on its row locks.
var Pessimistic = strategy.Strategy{
	Name: "pessimistic",
	Objection: func(s strategy.Settings) string {
		if s.SQLite {
			return "needs --db-driver mysql, because SQLite has no row locks"
		}
		return ""
	},
	Start: func(p *strategy.Parts) engine.Writer { return on(p, store.RowLocking{Store: p.DB}) },
}

func on(p *strategy.Parts, db engine.Store) engine.Writer {
	c := p.Config(engine.NoLocks)
	c.Store = db
	return p.Engine(c)
}

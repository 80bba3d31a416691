package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Conditional is a store that lets plain sales through for as long as there is stock, whatever
// else has been sold since they were loaded. It checks any other write by revision.
type Conditional struct{ *Store }

// Commit is [Store.Commit], with that exception.
func (s Conditional) Commit(ctx context.Context, w Write) error {
	if !plainSales(w.Loaded, w.Changes) {
		return s.Store.Commit(ctx, w)
	}
	return s.commit(ctx, w, func(tx *transaction) error {
		shifts, err := s.sellConditionally(ctx, tx, w)
		if err != nil {
			return err
		}
		w.Changes.Entries, w.Changes.Events = shifts.entries(w.Changes.Entries), shifts.events(w.Changes.Events)
		return tx.run(ctx, append(s.recordStatements(w), postingStatement(w)))
	})
}

// plainSales reports whether the changes are all new orders that would be decided alike on
// any state with the same settings and enough stock.
func plainSales(l *Loaded, c stock.Changes) bool {
	for _, g := range l.Goods {
		if g.PerUserLimit > 0 {
			return false
		}
	}
	return len(l.Orders)+len(l.Claims)+len(l.Bookings) == 0 &&
		!slices.ContainsFunc(c.Answers, func(a stock.Answer) bool { return a.Outcome.Order == nil }) &&
		!slices.ContainsFunc(c.Entries, func(e stock.Entry) bool { return e.Kind != stock.EntryOrdered })
}

// sellConditionally takes a write's units from whatever stock there is by now, and
// returns what others have done to those products meanwhile.
//
// It raises the revisions too, which keeps safe the writes that check them.
func (s Conditional) sellConditionally(ctx context.Context, tx *transaction, w Write) (shifts, error) {
	if err := tx.flush(ctx); err != nil {
		return nil, err
	}
	names := slices.Compact(slices.Sorted(slices.Values(project(w.Changes.Entries, func(e stock.Entry) stock.Resource { return e.Resource }))))
	now := map[stock.Resource]stock.Goods{}
	// The statement has each name seven times, and a number with all but one.
	size := func(r stock.Resource) int { return 7 * (literalSize(string(r)) + literalSize(0) + len(" WHEN  THEN ")) }
	for some := range chunks(names, s.maxRows, s.maxBytes()-2*packetSlack, size) {
		if err := decrement(ctx, tx, w, some); err != nil {
			return nil, err
		}
	}
	if err := goodsRows.eachIn(ctx, tx, func(g stock.Goods) { now[stock.KindProduct.Resource(g.ID)] = g }, "name", distinct(names), ""); err != nil {
		return nil, err
	}
	moved := shifts{}
	for _, r := range names {
		decided, is := w.Changes.Goods[r], now[r]
		if is.Settings != decided.Settings { // such as a pause, or a new limit
			return nil, fmt.Errorf("the settings of %v: %w", r, ErrConflict)
		}
		by := stock.Tally{Stock: is.Stock - decided.Stock, Held: is.Held - decided.Held, Sold: is.Sold - decided.Sold, Version: is.Version - decided.Version}
		moved[r] = shift{by, is.UpdatedAt}
	}
	return moved, nil
}

// A shift is how far a product's counts and version are from those that a write was decided on.
type shift struct {
	stock.Tally
	at time.Time // no earlier than the others' changes, for a count takes the ledger to be in order of time
}

type shifts map[stock.Resource]shift

func (s shifts) entries(decided []stock.Entry) []stock.Entry {
	return project(decided, func(e stock.Entry) stock.Entry {
		by := s[e.Resource]
		e.Version, e.Stock, e.Sold, e.At = e.Version+by.Version, e.Stock+by.Stock, e.Sold+by.Sold, by.at
		return e
	})
}

func (s shifts) events(decided []stock.Event) []stock.Event {
	return project(decided, func(e stock.Event) stock.Event {
		e.Data.Counts = project(e.Data.Counts, func(t stock.Tally) stock.Tally {
			by := s[stock.KindProduct.Resource(t.ID)]
			t.Stock, t.Held, t.Sold, t.Version = t.Stock+by.Stock, t.Held+by.Held, t.Sold+by.Sold, t.Version+by.Version
			return t
		})
		return e
	})
}

// decrement is UPDATE … WHERE stock >= n, with an n for each of the names.
func decrement(ctx context.Context, tx *transaction, w Write, names []stock.Resource) error {
	rise := func(count func(stock.Goods) int64) (cases []any) {
		for _, r := range names {
			cases = append(cases, string(r), count(w.Changes.Goods[r])-count(w.Loaded.Goods[r]))
		}
		return cases
	}
	taken := rise(func(g stock.Goods) int64 { return -g.Stock })
	held := rise(func(g stock.Goods) int64 { return g.Held })
	sold := rise(func(g stock.Goods) int64 { return g.Sold })
	orders := rise(func(g stock.Goods) int64 { return g.Version })

	query := fmt.Sprintf(`UPDATE resources
		SET updated_ms = CASE WHEN updated_ms > ? THEN updated_ms ELSE ? END, updated_version = version + %[1]s,
			stock = stock - %[1]s, held = held + %[1]s, sold = sold + %[1]s, version = version + %[1]s, revision = revision + 1
		WHERE stock >= %[1]s AND name IN %[2]s`, "CASE name"+strings.Repeat(" WHEN ? THEN ?", len(names))+" END", placeholders(len(names)))
	result, err := tx.ExecContext(ctx, query, slices.Concat([]any{w.Loaded.Now.UnixMilli(), w.Loaded.Now.UnixMilli()}, orders, taken, held, sold, orders, taken, distinct(names))...)
	if err != nil {
		return err
	}
	updated, err := result.RowsAffected()
	if err == nil && updated != int64(len(names)) {
		err = fmt.Errorf("too little stock: %w", ErrConflict)
	}
	return err
}

package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// The table user_orders lists each user's live orders of a product that has a per-user limit,
// so that checking the limit reads those and no others. Other products pay nothing for it.
//
// It has every live order that was placed up to the product's indexed_version, and perhaps some
// that have ended. That falls behind while the product has no limit, or is sold by a replica of
// the first release. Each batch then catches up by a bounded step through the ledger, and until
// the table is complete, a limit is checked against all of the user's orders.
//
// It holds orders and not a sum of units, because a return that restocks nothing frees the
// limit and has no ledger entry to catch up from.

const userOrderColumns = "product_id, buyer_id, order_id"

var ordersOfUsers = view[stock.Order]{
	query: "SELECT " + allOrderColumns + " FROM user_orders CROSS JOIN orders ON id = order_id",
	scan:  orders.scan,
}

// One batch catches up by this many ledger entries, of this many products.
const (
	catchUpEntries  = 1000
	catchUpProducts = 10
)

// A catchUp is what a load found in the ledger, for its commit to add to user_orders.
type catchUp struct {
	rows    [][]any
	reached map[stock.Resource]int64 // versions
}

func limited(r stock.Resource, g stock.Goods) bool {
	kind, _ := r.Split()
	return kind == stock.KindProduct && g.PerUserLimit > 0
}

// indexed returns the version that user_orders covers, with what the load has caught up on.
func (l *Loaded) indexed(r stock.Resource) int64 { return max(l.rows[r].indexed, l.catchUp.reached[r]) }

func (l *Loaded) caughtUp(r stock.Resource) bool { return l.indexed(r) == l.rows[r].version }

// loadUnits counts the units that users have of products.
func (l *Loaded) loadUnits(ctx context.Context, q querier, uses []stock.Use) error {
	found := map[string]stock.Order{} // each once, however many ways lead to it
	add := func(o stock.Order) { found[o.ID] = o }
	spoil := func(o stock.Order, err error) {
		l.damage[damagedCount(stock.UnitsOfUser, o.UserID)] = fmt.Errorf("order %q: %w", o.ID, err)
	}
	if err := l.followLedgers(ctx, q, add, spoil); err != nil {
		return err
	}

	var listed []stock.Use
	var unlisted []string
	for _, u := range uses {
		if l.caughtUp(u.Resource) {
			listed = append(listed, u)
		} else {
			unlisted = append(unlisted, u.Of)
		}
	}
	err := ordersOfUsers.skipping(spoil).eachOf(ctx, q, add, listed, "product_id = ? AND buyer_id", "")
	if err == nil {
		err = orders.skipping(spoil).eachIn(ctx, q, add, "user_id", distinct(unlisted), "")
	}
	for _, o := range found {
		o.AddTo(l.Usage, 1)
	}
	return err
}

// followLedgers takes one step of catching up, and hands on the orders that it finds.
func (l *Loaded) followLedgers(ctx context.Context, q querier, add func(stock.Order), spoil func(stock.Order, error)) error {
	var behind []stock.Resource
	for r, g := range l.Goods {
		if limited(r, g) && !l.caughtUp(r) && len(behind) < catchUpProducts {
			behind = append(behind, r)
		}
	}
	l.catchUp.reached = make(map[stock.Resource]int64, len(behind))
	for _, r := range behind {
		row := l.rows[r]
		upTo := min(row.version, row.indexed+catchUpEntries/int64(len(behind)))
		entries, err := entriesOf(ctx, q, r, row.indexed, upTo, func([]stock.Entry, error) {})
		if err != nil {
			return err
		}
		if int64(len(entries)) != upTo-row.indexed { // a damaged ledger may hide orders, so the table stays behind
			continue
		}
		list := func(o stock.Order) {
			if o.UserID != "" && o.Live() {
				l.catchUp.rows = append(l.catchUp.rows, []any{l.Goods[r].ID, o.UserID, o.ID})
			}
		}
		ids, _ := placements(entries)
		err = orders.skipping(func(o stock.Order, err error) {
			list(o)
			spoil(o, err)
		}).eachIn(ctx, q, func(o stock.Order) {
			list(o)
			add(o)
		}, "id", ids, "")
		if err != nil {
			return err
		}
		l.catchUp.reached[r] = upTo
	}
	return nil
}

// keepsUp reports whether a write adds its own orders of a product to user_orders.
func (w Write) keepsUp(r stock.Resource) bool {
	return limited(r, w.Changes.Goods[r]) && w.Loaded.caughtUp(r)
}

// indexedAfter returns the version that user_orders covers after the write.
func (w Write) indexedAfter(r stock.Resource) int64 {
	if w.keepsUp(r) {
		return w.Changes.Goods[r].Version
	}
	return w.Loaded.indexed(r)
}

func (d *dialect) userOrderStatements(w Write) []*statement {
	listed := insertInto("user_orders", userOrderColumns).orUpdate(d, "order_id")
	listed.rows = slices.Clone(w.Loaded.catchUp.rows)
	ended := &statement{head: "DELETE FROM user_orders WHERE ", match: "product_id = ? AND buyer_id = ? AND order_id = ?"}
	for id, o := range w.Changes.Orders {
		was := w.Loaded.Orders[id]
		if o.UserID == "" && was.UserID != "" { // erased, and perhaps listed while the product had a limit
			for _, item := range o.Items {
				ended.add([]any{item.ProductID, was.UserID, id})
			}
		}
		if o.UserID == "" || o.Live() == was.Live() {
			continue
		}
		st := ended
		if o.Live() {
			st = listed
		}
		retaken := was.ID != "" && o.Live() // so catching up, which may have passed it, cannot be left to list it
		for _, item := range o.Items {
			if retaken || w.keepsUp(stock.KindProduct.Resource(item.ProductID)) {
				st.add([]any{item.ProductID, o.UserID, id})
			}
		}
	}
	return []*statement{listed, ended}
}

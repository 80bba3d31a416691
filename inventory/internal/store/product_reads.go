package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Order returns an order, or [ErrNotFound].
func (s *Store) Order(ctx context.Context, id string) (stock.Order, error) {
	order, err := orders.one(ctx, s.reader, "id", id)
	return order, missing(err, "order", id)
}

// An OrderFilter picks the orders that match all of its fields that are set.
type OrderFilter struct {
	UserID, ProductID, Reference string
	Status                       stock.OrderStatus
	Created                      Period
}

// Orders lists orders, oldest first.
func (s *Store) Orders(ctx context.Context, by OrderFilter, page Page) (found []stock.Order, next string, err error) {
	var f filter
	f.byFirst(&s.dialect, index{"orders_by_reference", "reference", by.Reference}, index{"orders_by_user", "user_id", by.UserID})
	if by.Status == "" || by.Status == stock.OrderConfirmed { // as most orders are, so they are soon found
		f.equal("status", string(by.Status))
	} else {
		f.byFirst(&s.dialect, index{"orders_in_status", "status", string(by.Status)})
		f.add("status <> 'confirmed'") // which is all that SQLite indexes
	}
	if by.ProductID != "" {
		if by.UserID == "" && by.Reference == "" && by.Status != stock.OrderHeld {
			return s.ordersOf(ctx, by, page)
		}
		// The other filters leave few orders, so look inside each. The match is
		// exact: JSON has a bare quote only at the ends of a string.
		id, err := json.Marshal(by.ProductID)
		if err != nil {
			return nil, "", err
		}
		f.add("INSTR(items, ?) > 0", `"product_id":`+string(id))
	}
	if err := f.createdIn(ctx, s.reader, by.Created); err != nil {
		return nil, "", err
	}
	return paged(ctx, s.reader, orders, f, "id", func(o stock.Order) string { return o.ID }, page)
}

// ordersOf lists a product's orders by their status and their time alone.
func (s *Store) ordersOf(ctx context.Context, by OrderFilter, page Page) ([]stock.Order, string, error) {
	product := stock.KindProduct.Resource(by.ProductID)
	page, more, err := skipTo(ctx, s.reader, product, by.Created, page)
	if err != nil || !more {
		return []stock.Order{}, "", err
	}
	found, next, err := pageLedger(ctx, s, product, LedgerFilter{}, page, func(entries []stock.Entry, p *filling[stock.Order, int64]) error {
		var picked []stock.Order
		var bytes int
		sizes := map[string]int{}
		ids, versions := placements(slices.DeleteFunc(entries, func(e stock.Entry) bool { return !by.Created.has(e.At) }))
		err := orders.also(orders.bulk, &bytes).
			skipping(func(o stock.Order, err error) { leaveOut(o.ID, err) }).
			eachIn(ctx, s.reader, func(o stock.Order) { picked, sizes[o.ID] = append(picked, o), bytes }, "id", ids, "AND ? IN ('', status)", string(by.Status))
		slices.SortFunc(picked, func(a, b stock.Order) int { return cmp.Compare(versions[a.ID], versions[b.ID]) })
		for _, o := range picked {
			p.add(o, versions[o.ID], sizes[o.ID])
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return []stock.Order{}, "", nil
	}
	return found, next, err
}

// placements returns the ids of the orders that entries placed, each with its version. So
// the ledger is the index of a product's orders, which saves every sale a row.
func placements(entries []stock.Entry) (ids []any, versions map[string]int64) {
	versions = map[string]int64{}
	for _, e := range entries {
		if e.Kind == stock.EntryOrdered {
			ids, versions[e.RecordID] = append(ids, e.RecordID), e.Version
		}
	}
	return ids, versions
}

// OrdersBySecond counts the orders that arrived in each of n > 0 seconds from start.
//
// An order's id is a UUIDv7, so a second is a range of the primary key. The cost
// is that of the orders counted, whatever the table holds, and a sale pays nothing.
func (s *Store) OrdersBySecond(ctx context.Context, start time.Time, n int) ([]int64, error) {
	selects, args := make([]string, n), make([]any, 0, 2*n)
	for i := range n {
		from := start.Add(time.Duration(i) * time.Second)
		selects[i] = fmt.Sprintf("SELECT %d AS place, COUNT(*) FROM orders WHERE id >= ? AND id < ?", i)
		args = append(args, idsFrom(from), idsFrom(from.Add(time.Second)))
	}
	counts := view[int64]{
		query: strings.Join(selects, " UNION ALL "),
		scan: func(rows scanner) (count int64, err error) {
			err = rows.Scan(new(int), &count)
			return count, err
		},
	}
	return counts.all(ctx, s.reader, "ORDER BY place", args...)
}

// idsFrom returns how every UUIDv7 of a millisecond begins.
func idsFrom(t time.Time) string {
	ms := t.UnixMilli()
	return fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff)
}

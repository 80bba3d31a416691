package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// The table holds lists the held orders by the time when they run out, for expiry to work from.
const holdColumns = "order_id, expires_ms, resources"

func holdValues(o *stock.Order) []any {
	names := project(o.Resources(), func(r stock.Resource) string { return string(r) })
	return []any{o.ID, o.ExpiresAt.UnixMilli(), strings.Join(slices.Sorted(slices.Values(names)), "\n")}
}

type holdRow struct {
	stock.Hold
	resources string // one to a line
}

func (h holdRow) names() []stock.Resource {
	return project(strings.Split(h.resources, "\n"), func(name string) stock.Resource { return stock.Resource(name) })
}

var holds = view[holdRow]{
	query: "SELECT " + holdColumns + " FROM holds",
	scan: func(rows scanner) (h holdRow, err error) {
		err = rows.Scan(&h.OrderID, (*millis)(&h.ExpiresAt), &h.resources)
		return h, err
	},
}

// holdStatements keeps the list of holds in step with the orders.
func (d *dialect) holdStatements(was, is map[string]stock.Order) []*statement {
	held := insertInto("holds", holdColumns).orUpdate(d, "expires_ms")
	ended := &statement{head: "DELETE FROM holds WHERE order_id IN (", tail: ")"}
	for id, o := range is {
		if o.Status == stock.OrderHeld {
			held.add(holdValues(&o))
		} else if was[id].Status == stock.OrderHeld {
			ended.add([]any{id})
		}
	}
	return []*statement{held, ended}
}

// A DueHold is a hold that has run out.
type DueHold struct {
	stock.Hold
	Resources []stock.Resource // that it hangs on
	Late      time.Duration
}

// DueHolds returns the first n holds that have run out, oldest first, from after one that an
// earlier call returned or, given the zero Hold, from the start.
func (s *Store) DueHolds(ctx context.Context, after stock.Hold, n int) ([]DueHold, error) {
	now, err := s.now(ctx, s.writer)
	if err != nil {
		return nil, err
	}
	// A batch's holds share their millisecond, so the order's id says how far we have come.
	const next = " WHERE expires_ms BETWEEN ? AND ? AND (expires_ms > ? OR order_id > ?) ORDER BY expires_ms, order_id LIMIT ?"
	from := after.ExpiresAt.UnixMilli()
	rows, err := holds.all(ctx, s.writer, fmt.Sprintf(s.useIndex, "holds_by_expiry")+next, from, now.UnixMilli(), from, after.OrderID, n)
	return project(rows, func(h holdRow) DueHold { return DueHold{h.Hold, h.names(), now.Sub(h.ExpiresAt)} }), err
}

package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// products is the [kind] whose records are orders.
type products struct{ goods }

func (products) name() stock.Kind { return stock.KindProduct }
func (products) table() string    { return "orders" }

func (products) locate(ctx context.Context, q querier, ids []any, found func(string, []stock.Resource)) error {
	return orders.eachIn(ctx, q, func(o stock.Order) { found(o.ID, o.Resources()) }, "id", ids, "")
}

func (k products) load(ctx context.Context, q querier, _ *dialect, l *Loaded) error {
	var text []byte
	err := orders.also("items", &text).
		skipping(func(o stock.Order, err error) { l.damage[o.ID] = fmt.Errorf("order %q: %w", o.ID, err) }).
		eachIn(ctx, q, func(o stock.Order) {
			l.Orders[o.ID], l.texts[o.ID] = o, text
			l.wanted = append(l.wanted, stock.KindCoupon.Records(o.ClaimID)...)
		}, "id", idsOf(k, l.wanted), "")
	if err == nil {
		err = l.loadPasts(ctx, q)
	}
	if err != nil {
		return err
	}
	return l.loadUnits(ctx, q, l.UnitsToCount(l.requests))
}

func (k products) statements(d *dialect, w Write) []*statement {
	was, is := w.Loaded.Orders, w.Changes.Orders
	values := func(o *stock.Order) []any {
		return orderValues(o, amendedList(w.Loaded.texts[o.ID], was[o.ID].Items, o.Items))
	}
	// Few orders have held_since_ms, and it never changes, so the others do not pay for the column.
	replacements := insertInto(k.table(), allOrderColumns).orUpdate(d, "held_since_ms")
	if len(was) > 0 { // or else nothing was replaced
		for id, o := range is {
			if !o.HeldSince.Equal(was[id].HeldSince) {
				replacements.add(append(values(&o), millis(o.HeldSince)))
			}
		}
	}
	return slices.Concat(tableStatements(d, k.table(), orderColumns, was, is, values), d.holdStatements(was, is), d.userOrderStatements(w),
		[]*statement{replacements, strayStatement(w)})
}

// audit finds one product's orders through its ledger.
func (products) audit(ctx context.Context, q querier, a *auditor) error {
	part := a.Products()
	if a.only == "" {
		return errors.Join(
			auditedOrders(a).each(ctx, q, part.AddOrder, ""),
			holds.each(ctx, q, func(h holdRow) { part.AddHold(h.Hold, h.names()[0]) }, ""),
		)
	}
	ids := distinct(a.recordIDs)
	return errors.Join(
		auditedOrders(a).eachIn(ctx, q, part.AddOrder, "id", ids, ""),
		holds.eachIn(ctx, q, func(h holdRow) { part.AddHold(h.Hold, a.only) }, "order_id", ids, ""),
	)
}

func auditedOrders(a *auditor) view[stock.Order] {
	return orders.skipping(func(o stock.Order, _ error) { a.AddUnreadable("", fmt.Sprintf("order %q", o.ID)) })
}

const (
	orderColumns    = "id, status, user_id, reference, items, claim_id, coupon_id, created_ms, updated_ms, expires_ms"
	allOrderColumns = orderColumns + ", held_since_ms"
)

func orderValues(o *stock.Order, items driver.Valuer) []any {
	return []any{
		o.ID, string(o.Status), optional(o.UserID), optional(o.Reference), items,
		optional(o.ClaimID), optional(o.CouponID), o.CreatedAt.UnixMilli(), updatedValue(o.CreatedAt, o.UpdatedAt), millis(o.ExpiresAt),
	}
}

var orders = view[stock.Order]{
	query: "SELECT " + allOrderColumns + " FROM orders",
	scan: func(rows scanner) (o stock.Order, err error) {
		err = rows.Scan(&o.ID, &o.Status, (*optional)(&o.UserID), (*optional)(&o.Reference), asJSON(&o.Items),
			(*optional)(&o.ClaimID), (*optional)(&o.CouponID), (*millis)(&o.CreatedAt), (*millis)(&o.UpdatedAt), (*millis)(&o.ExpiresAt),
			(*millis)(&o.HeldSince))
		o.UpdatedAt = cmp.Or(o.UpdatedAt, o.CreatedAt)
		return o, err
	},
	bulk: "OCTET_LENGTH(items)",
}

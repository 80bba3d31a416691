package store

import (
	"database/sql"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// Each table's columns, with the function that writes them and the view that
// reads them, in the same order.

const resourceColumns = "name, revision, fence, version, stock, held, sold, settings, created_ms"

// A resourceRow is a resource with what guards it.
type resourceRow struct {
	stock.Product
	revision int64
	fence    lock.Fence
}

func resourceValues(r *resourceRow) []any {
	return []any{
		string(r.Resource()), r.revision, int64(r.fence), r.Version,
		r.Stock, r.Held, r.Sold, asJSON(&r.Settings), r.CreatedAt.UnixMilli(),
	}
}

var resources = view[resourceRow]{
	query: "SELECT " + resourceColumns + " FROM resources",
	scan: func(rows *sql.Rows) (r resourceRow, err error) {
		err = rows.Scan(&r.ID, &r.revision, (*int64)(&r.fence), &r.Version,
			&r.Stock, &r.Held, &r.Sold, asJSON(&r.Settings), (*millis)(&r.CreatedAt))
		r.ID = strings.TrimPrefix(r.ID, stock.ProductPrefix)
		return r, err
	},
}

// The fence that an entry was written under follows these.
const entryColumns = "resource, version, kind, stock_change, held_change, sold_change, stock, order_id, reason, at_ms"

func entryValues(e *stock.Entry, fence lock.Fence) []any {
	return []any{
		string(e.Resource), e.Version, string(e.Kind), e.Change.Stock, e.Change.Held, e.Change.Sold,
		e.Stock, optional(e.OrderID), optional(e.Reason), e.At.UnixMilli(), int64(fence),
	}
}

var ledger = view[stock.Entry]{
	query: "SELECT " + entryColumns + " FROM ledger",
	scan: func(rows *sql.Rows) (e stock.Entry, err error) {
		err = rows.Scan(&e.Resource, &e.Version, &e.Kind, &e.Change.Stock, &e.Change.Held, &e.Change.Sold,
			&e.Stock, (*optional)(&e.OrderID), (*optional)(&e.Reason), (*millis)(&e.At))
		return e, err
	},
}

const orderColumns = "id, status, user_id, reference, items, created_ms"

func orderValues(o *stock.Order) []any {
	return []any{o.ID, string(o.Status), optional(o.UserID), optional(o.Reference), asJSON(&o.Items), o.CreatedAt.UnixMilli()}
}

func orderFields(o *stock.Order) []any {
	return []any{&o.ID, &o.Status, (*optional)(&o.UserID), (*optional)(&o.Reference), asJSON(&o.Items), (*millis)(&o.CreatedAt)}
}

var orders = view[stock.Order]{
	query: "SELECT " + orderColumns + " FROM orders",
	scan: func(rows *sql.Rows) (o stock.Order, err error) {
		err = rows.Scan(orderFields(&o)...)
		return o, err
	},
}

// The time of the answer follows these.
const answerColumns = "key_digest, fingerprint, outcome"

func answerValues(a *stock.Answer, nowMillis int64) []any {
	return []any{a.Key[:], a.Fingerprint[:], asJSON(&a.Outcome), nowMillis}
}

var answers = view[stock.Answer]{
	query: "SELECT " + answerColumns + " FROM answers",
	scan: func(rows *sql.Rows) (a stock.Answer, err error) {
		var key, fingerprint sql.RawBytes
		err = rows.Scan(&key, &fingerprint, asJSON(&a.Outcome))
		copy(a.Key[:], key)
		copy(a.Fingerprint[:], fingerprint)
		return a, err
	},
}

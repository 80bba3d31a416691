package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Product returns a product, or [ErrNotFound].
func (s *Store) Product(ctx context.Context, id string) (stock.Product, error) {
	row, err := resources.one(ctx, s.reader, "name", string(stock.ProductResource(id)))
	return row.Product, missing(err, "product", id)
}

// Products lists products in order of id: those with these ids, or else all.
func (s *Store) Products(ctx context.Context, ids []string, page Page) (products []stock.Product, next string, err error) {
	var f filter
	if len(ids) > 0 {
		list, args := in(ids, func(id string) any { return string(stock.ProductResource(id)) })
		f.add("name IN "+list, args...)
	}
	rows, next, err := paged(ctx, s.reader, resources, f, "name", func(r resourceRow) string { return string(r.Resource()) }, page)
	return project(rows, func(r resourceRow) stock.Product { return r.Product }), next, err
}

// Ledger lists a resource's entries, oldest first, or returns [ErrNotFound].
func (s *Store) Ledger(ctx context.Context, resource stock.Resource, page Page) (entries []stock.Entry, next string, err error) {
	if _, err := resources.one(ctx, s.reader, "name", string(resource)); err != nil {
		kind, id, _ := strings.Cut(string(resource), "/")
		return nil, "", missing(err, kind, id)
	}
	var f filter
	f.equal("resource", string(resource))
	return paged(ctx, s.reader, ledger, f, "version", func(e stock.Entry) int64 { return e.Version }, page)
}

// Order returns an order, or [ErrNotFound].
func (s *Store) Order(ctx context.Context, id string) (stock.Order, error) {
	order, err := orders.one(ctx, s.reader, "id", id)
	return order, missing(err, "order", id)
}

// missing says what an [ErrNotFound] is about.
func missing(err error, kind, id string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s %q was %w", kind, id, err)
	}
	return err
}

// An OrderFilter picks the orders that match all of its fields that are set.
type OrderFilter struct {
	UserID, ProductID, Reference string
	Status                       stock.OrderStatus
}

// Orders lists orders, oldest first.
func (s *Store) Orders(ctx context.Context, by OrderFilter, page Page) (found []stock.Order, next string, err error) {
	var f filter
	f.equal("status", string(by.Status))
	f.equal("user_id", by.UserID)
	f.equal("reference", by.Reference)
	if by.ProductID != "" {
		if by.UserID == "" && by.Reference == "" {
			return s.ordersOf(ctx, stock.ProductResource(by.ProductID), f, page)
		}
		// A user or a reference has few orders, so look inside each. The match is
		// exact: JSON has a bare quote only at the ends of a string.
		id, err := json.Marshal(by.ProductID)
		if err != nil {
			return nil, "", err
		}
		f.add("INSTR(items, ?) > 0", `"product_id":`+string(id))
	}
	return paged(ctx, s.reader, orders, f, "id", func(o stock.Order) string { return o.ID }, page)
}

type ledgerOrder struct {
	stock.Order
	version int64
}

var ledgerOrders = view[ledgerOrder]{
	query: "SELECT " + orderColumns + ", version FROM ledger JOIN orders ON id = order_id",
	scan: func(rows *sql.Rows) (o ledgerOrder, err error) {
		err = rows.Scan(append(orderFields(&o.Order), &o.version)...)
		return o, err
	},
}

// ordersOf uses the ledger as the index of a product's orders, which saves every
// sale a row.
func (s *Store) ordersOf(ctx context.Context, product stock.Resource, f filter, page Page) ([]stock.Order, string, error) {
	f.equal("resource", string(product))
	f.equal("kind", string(stock.Ordered))
	rows, next, err := paged(ctx, s.reader, ledgerOrders, f, "version", func(o ledgerOrder) int64 { return o.version }, page)
	return project(rows, func(o ledgerOrder) stock.Order { return o.Order }), next, err
}

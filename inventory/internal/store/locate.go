package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Locate completes a request's resources with those that its records hang on.
// That takes no lock, since it never changes. A record that does not exist is
// dropped from the request's needs, so that no later load can find it unguarded.
func (s *Store) Locate(ctx context.Context, needs *stock.Needs) error {
	if len(needs.Orders)+len(needs.Claims)+len(needs.Bookings) == 0 {
		return nil
	}
	if err := locate(ctx, s.reader, orders, &needs.Orders, needs, func(o stock.Order) string { return o.ID }); err != nil {
		return err
	}
	if err := locate(ctx, s.reader, claims, &needs.Claims, needs, func(c stock.Claim) string { return c.ID }); err != nil {
		return err
	}
	if err := locate(ctx, s.reader, bookings, &needs.Bookings, needs, func(b stock.Booking) string { return b.ID }); err != nil {
		return err
	}
	if len(needs.Resources) == 0 {
		needs.Resources = []stock.Resource{stock.Nothing}
	}
	needs.Resources = slices.Compact(slices.Sorted(slices.Values(needs.Resources)))
	return nil
}

func locate[T interface{ Resources() []stock.Resource }](ctx context.Context, q querier, v view[T], ids *[]string, needs *stock.Needs, idOf func(T) string) error {
	wanted := distinct(*ids)
	*ids = nil
	return v.eachIn(ctx, q, func(record T) {
		*ids = append(*ids, idOf(record))
		needs.Resources = append(needs.Resources, record.Resources()...)
	}, "id", wanted, "")
}

var errMislocated = errors.New("a record was looked for on a server that did not have it yet")

// confirmAbsences makes sure that what a batch found missing is missing for its transaction too.
//
// A row that is there has a revision, which shows a stale read. One that is not has none, and
// after a fail-over the read may have come from the old primary. A "not found" would then be
// the key's answer for good.
func (w Write) confirmAbsences(ctx context.Context, tx *transaction) error {
	var absent []stock.Resource
	var unlocated stock.Needs
	for _, req := range w.Loaded.requests {
		for _, r := range req.Resources {
			if r != stock.Nothing && !w.Changes.Has(r) && w.Loaded.damage[string(r)] == nil {
				absent = append(absent, r)
			}
		}
		unlocated.Add(req.Unlocated())
	}

	found := map[string]bool{}
	look := func(table, column string, values []any) error {
		return keys[string](table, column).eachIn(ctx, tx, func(key string) { found[key] = true }, column, values, "")
	}
	if err := look("resources", "name", distinct(absent)); err != nil {
		return err
	} else if len(found) > 0 {
		return fmt.Errorf("a resource has appeared: %w", ErrConflict)
	}
	err := errors.Join(look("orders", "id", distinct(unlocated.Orders)), look("claims", "id", distinct(unlocated.Claims)), look("bookings", "id", distinct(unlocated.Bookings)))
	if err != nil || len(found) == 0 {
		return err
	}
	// Loading again would not do, for these lack the locks of their records.
	return blame(w.Loaded.requests, func(req stock.Request) error {
		if slices.ContainsFunc(req.Unlocated().Records(), func(id string) bool { return found[id] }) {
			return errMislocated
		}
		return nil
	})
}

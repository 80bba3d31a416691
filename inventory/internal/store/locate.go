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
	named := needs.Records
	if len(named) == 0 {
		return nil
	}
	needs.Records = nil
	for _, k := range kinds {
		err := k.locate(ctx, s.reader, idsOf(k, named), func(id string, on []stock.Resource) {
			needs.Records, needs.Resources = append(needs.Records, k.name().Records(id)...), append(needs.Resources, on...)
		})
		if err != nil {
			return err
		}
	}
	if len(needs.Resources) == 0 {
		needs.Resources = []stock.Resource{stock.Nothing}
	}
	needs.Resources = slices.Compact(slices.Sorted(slices.Values(needs.Resources)))
	return nil
}

var errMislocated = errors.New("a record was looked for on a server that did not have it yet")

// confirmAbsences makes sure that what a batch found missing is missing for its transaction too.
//
// A row that is there has a revision, which shows a stale read. One that is not has none, and
// after a fail-over the read may have come from the old primary. A "not found" would then be
// the key's answer for good.
func (w Write) confirmAbsences(ctx context.Context, tx *transaction) error {
	var absent []stock.Resource
	var unlocated []stock.RecordID
	for _, req := range w.Loaded.requests {
		for _, r := range req.Resources {
			if r != stock.Nothing && !w.Changes.Has(r) && w.Loaded.damage[string(r)] == nil {
				absent = append(absent, r)
			}
		}
		unlocated = append(unlocated, req.Unlocated()...)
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
	for _, k := range kinds {
		if err := look(k.table(), "id", idsOf(k, unlocated)); err != nil {
			return err
		}
	}
	if len(found) == 0 {
		return nil
	}
	// Loading again would not do, for these lack the locks of their records.
	return blame(w.Loaded.requests, func(req stock.Request) error {
		if slices.ContainsFunc(req.Unlocated(), func(r stock.RecordID) bool { return found[r.ID] }) {
			return errMislocated
		}
		return nil
	})
}

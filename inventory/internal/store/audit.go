package store

import (
	"context"
	"errors"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Audit checks one snapshot of the whole inventory. It blocks no sale.
func (s *Store) Audit(ctx context.Context) ([]stock.Violation, error) {
	select {
	case s.auditing <- struct{}{}:
		defer func() { <-s.auditing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	tx, err := s.reader.BeginTx(ctx, &s.snapshot)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // It wrote nothing.

	audit := stock.NewAudit()
	err = errors.Join(
		resources.each(ctx, tx, func(r resourceRow) { audit.AddResource(r.name, r.counts, r.version) }, ""),
		postings.each(ctx, tx, func(entries []stock.Entry) {
			for _, e := range entries {
				audit.AddEntry(e)
			}
		}, ""),
		orders.each(ctx, tx, audit.AddOrder, ""),
		holds.each(ctx, tx, func(h holdRow) { audit.AddHold(h.Hold, h.names()[0]) }, ""),
		claims.each(ctx, tx, audit.AddClaim, ""),
		bookings.each(ctx, tx, audit.AddBooking, ""),
		bookings.each(ctx, tx, audit.AddMisfiledBooking,
			"WHERE COALESCE(live_key, '') <> CASE WHEN "+liveBooking+" THEN COALESCE(unique_key, '') ELSE '' END"),
	)
	if err != nil {
		return nil, err
	}
	return audit.Finish(), nil
}

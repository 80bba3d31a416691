package store

import (
	"context"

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
	if err := resources.each(ctx, tx, func(r resourceRow) { audit.AddProduct(r.Product) }, ""); err != nil {
		return nil, err
	}
	if err := ledger.each(ctx, tx, audit.AddEntry, ""); err != nil {
		return nil, err
	}
	if err := orders.each(ctx, tx, audit.AddOrder, ""); err != nil {
		return nil, err
	}
	return audit.Violations(), nil
}

package store

import (
	"context"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// RowLocking is a store whose loads lock the resources' rows until the commit, so that no
// revision can change in between. SQLite has no row locks.
type RowLocking struct{ *Store }

// Load is [Store.Load], in the transaction that will commit.
func (s RowLocking) Load(ctx context.Context, b Batch) (*Loaded, error) {
	tx, err := s.begin(ctx)
	if err != nil {
		return nil, fmt.Errorf("locking a batch's rows: %w", s.explain(err))
	}
	if err = tx.flush(ctx); err == nil {
		err = resourceNames.eachIn(ctx, tx, func(stock.Resource) {}, "name", distinct(b.needs().Resources), "ORDER BY name FOR UPDATE")
	}
	if err != nil {
		tx.close()
		return nil, fmt.Errorf("locking a batch's rows: %w", s.explain(err))
	}
	l, err := s.load(ctx, tx, b)
	if err != nil {
		tx.close()
		return nil, err
	}
	l.tx = tx
	return l, nil
}

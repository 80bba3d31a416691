package store

import (
	"context"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// RowLocking is a store whose loads lock the resources' rows until the commit, so that no
// revision can change in between. SQLite has no row locks.
type RowLocking struct{ *Store }

// Load is [Store.Load], in the transaction that will commit.
func (s RowLocking) Load(ctx context.Context, b Batch) (*Loaded, error) {
	return s.loadInTransaction(ctx, b, func(tx *transaction) error {
		return resourceNames.eachIn(ctx, tx, func(stock.Resource) {}, "name", distinct(b.needs().Resources), "ORDER BY name FOR UPDATE")
	})
}

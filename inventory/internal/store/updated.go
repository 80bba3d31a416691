package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"maps"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// updatedValue is a record's updated_ms. It is NULL until the record changes, as it is in the
// rows of the first release, and is then read as the time of creation.
func updatedValue(created, updated time.Time) driver.Value {
	if updated.Equal(created) {
		return nil
	}
	return updated.UnixMilli()
}

// updates point to the times when resources got their versions.
type updates map[stock.Moment]*time.Time

func versionOf(r stock.Resource, version int64) stock.Moment {
	return stock.Moment{Resource: r, Point: stock.Point{Version: version}}
}

// fillUpdated reads from the ledger those of the times that are zero, because the first release
// made the change.
func fillUpdated(ctx context.Context, q querier, times updates) error {
	maps.DeleteFunc(times, func(_ stock.Moment, at *time.Time) bool { return !at.IsZero() })
	unreadable := func([]stock.Entry, error) {} // which the audit reports
	for moments := range slices.Chunk(slices.Collect(maps.Keys(times)), momentsAtOnce) {
		err := eachLastPosting(ctx, q, moments, unreadable, func(m stock.Moment, entries []stock.Entry, _ sql.NullInt64) { *times[m] = entries[0].At })
		if err != nil {
			return err
		}
	}
	return nil
}

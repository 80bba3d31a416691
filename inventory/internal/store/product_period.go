package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Orders are found by time without an index, for which every sale would pay. An id begins with
// the time when its request reached a replica, by that replica's clock, and created_ms is when the
// order was decided, by the database's. So a period's orders lie in a range of ids that is wider
// by maxDrift at each end. The table stray_orders lists any that do not, and they widen it further.
const maxDrift = time.Minute

func strayStatement(w Write) *statement {
	st, now := insertInto("stray_orders", "created_ms, order_id"), w.Loaded.Now
	least, beyond := idsFrom(now.Add(-maxDrift)), idsFrom(now.Add(maxDrift))
	for id := range w.Changes.Orders {
		if _, existed := w.Loaded.Orders[id]; !existed && (id < least || id >= beyond) {
			st.add([]any{now.UnixMilli(), id})
		}
	}
	return st
}

// A Period includes From, and not Before. A zero time leaves that end open.
type Period struct{ From, Before time.Time }

func (p Period) has(t time.Time) bool {
	return !t.Before(p.From) && (p.Before.IsZero() || t.Before(p.Before))
}

// millis returns the ends as they compare with whole milliseconds.
func (p Period) millis() (from, before int64) {
	ceiling := func(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }
	if p.Before.IsZero() {
		return ceiling(p.From), math.MaxInt64
	}
	return ceiling(p.From), ceiling(p.Before)
}

// createdIn filters orders by a period.
func (f *filter) createdIn(ctx context.Context, q querier, p Period) error {
	if p == (Period{}) {
		return nil
	}
	const within = "created_ms >= ? AND created_ms < ?"
	from, before := p.millis()
	var firstStray, lastStray optional
	if err := q.QueryRowContext(ctx, "SELECT MIN(order_id), MAX(order_id) FROM stray_orders WHERE "+within, from, before).Scan(&firstStray, &lastStray); err != nil {
		return err
	}
	f.add(within, from, before)
	if !p.From.IsZero() {
		if f.least = idsFrom(p.From.Add(-maxDrift)); firstStray != "" {
			f.least = min(f.least, string(firstStray))
		}
	}
	if !p.Before.IsZero() {
		f.add("id <= ?", max(idsFrom(p.Before.Add(maxDrift)), string(lastStray)))
	}
	return nil
}

// skipTo moves a page of a ledger on to the next row that is in a period, if there is one. The
// database passes over the rows in between, since their times need not be in order.
func skipTo(ctx context.Context, q querier, r stock.Resource, p Period, page Page) (_ Page, found bool, err error) {
	after, err := cursorOf[int64](page)
	if err != nil || p == (Period{}) {
		return page, true, err
	}
	const next = "SELECT version FROM ledger WHERE resource = ? AND version > ? AND at_ms >= ? AND at_ms < ? ORDER BY version LIMIT 1"
	var version int64
	from, before := p.millis()
	switch err := q.QueryRowContext(ctx, next, string(r), max(after, 0)-maxPosting, from, before).Scan(&version); {
	case errors.Is(err, sql.ErrNoRows):
		return page, false, nil
	case err != nil:
		return page, false, err
	}
	page, err = AfterVersion(max(after, version-1), page.Limit)
	return page, true, err
}

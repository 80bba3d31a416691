package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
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

// Loaded is the state that a batch is decided on, and the revisions that its
// commit will depend on.
type Loaded struct {
	stock.State
	Fence lock.Fence // the highest that any of the resources has accepted

	rows  map[stock.Resource]loadedRow
	check Check
	tx    *transaction // for ByRowLock
}

type loadedRow struct {
	guard
	version int64
}

// Close frees the rows that were locked, unless the commit has.
func (l *Loaded) Close() {
	if l.tx != nil {
		l.tx.close()
	}
}

// A Batch is requests that have been located, and how to load them.
type Batch struct {
	Requests []stock.Request
	Check    Check

	// AssumeNew leaves out the stored answers. If a key does have one, the commit
	// fails with [ErrDuplicate].
	AssumeNew bool
}

// Load reads what it takes to decide a batch. Close the result.
//
// It needs no transaction, because it reads the revisions first: whatever changes
// between two of its queries also raises a revision, and fails the commit.
func (s *Store) Load(ctx context.Context, b Batch) (*Loaded, error) {
	l := &Loaded{
		State: stock.State{Records: stock.NewRecords(), Usage: stock.Usage{}, Answers: map[stock.Digest]stock.Answer{}},
		rows:  map[stock.Resource]loadedRow{},
		check: b.Check,
	}
	if err := s.load(ctx, l, b); err != nil {
		l.Close()
		return nil, fmt.Errorf("loading a batch: %w", s.explain(err))
	}
	return l, nil
}

func (s *Store) load(ctx context.Context, l *Loaded, b Batch) (err error) {
	var all stock.Needs
	var keys []any
	for i, req := range b.Requests {
		all.Resources = append(all.Resources, req.Resources...)
		all.Orders = append(all.Orders, req.Orders...)
		all.Claims = append(all.Claims, req.Claims...)
		all.Bookings = append(all.Bookings, req.Bookings...)
		if !b.AssumeNew && req.Key != (stock.Digest{}) {
			keys = append(keys, b.Requests[i].Key[:])
		}
	}

	var q querier = s.writer
	var locking string
	if b.Check == ByRowLock {
		if l.tx, err = s.begin(ctx); err != nil {
			return err
		}
		q, locking, err = l.tx, "ORDER BY name FOR UPDATE", l.tx.flush(ctx)
	}
	if err == nil {
		err = s.timedResources(&l.Now).eachIn(ctx, q, l.addResource, "name", distinct(all.Resources), locking)
	}
	if err == nil && (l.Now.IsZero() || b.Check == ByRowLock) { // a statement's time is from before it waited
		l.Now, err = s.now(ctx, q)
	}
	if err == nil {
		err = l.loadAnswers(ctx, q, keys)
	}
	if err == nil {
		err = l.loadRecords(ctx, q, all)
	}
	if err == nil {
		err = countUsage(ctx, q, l.Usage, l.Uses(b.Requests), l.Now)
	}
	return err
}

// timedResources also reads the database's time into now, which saves a round trip.
func (d *dialect) timedResources(now *time.Time) view[resourceRow] {
	return view[resourceRow]{
		query: "SELECT " + resourceColumns + ", " + d.nowMillis + " FROM resources",
		scan:  func(rows *sql.Rows) (resourceRow, error) { return scanResource(rows, (*millis)(now)) },
	}
}

func (l *Loaded) addResource(row resourceRow) {
	l.rows[row.name] = loadedRow{row.guard, row.version}
	l.Fence = max(l.Fence, row.fence)
	if row.isCalendar() {
		l.Calendars[row.name] = row.calendar
	} else {
		l.Goods[row.name] = row.goods
	}
}

func (l *Loaded) loadRecords(ctx context.Context, q querier, needs stock.Needs) error {
	err := orders.eachIn(ctx, q, func(o stock.Order) {
		if l.Orders[o.ID] = o; o.ClaimID != "" {
			needs.Claims = append(needs.Claims, o.ClaimID)
		}
	}, "id", distinct(needs.Orders), "")
	if err != nil {
		return err
	}
	if err := claims.eachIn(ctx, q, func(c stock.Claim) { l.Claims[c.ID] = c }, "id", distinct(needs.Claims), ""); err != nil {
		return err
	}
	return bookings.eachIn(ctx, q, func(b stock.Booking) { l.Bookings[b.ID] = b }, "id", distinct(needs.Bookings), "")
}

func (s *Store) now(ctx context.Context, q querier) (now time.Time, err error) {
	err = q.QueryRowContext(ctx, "SELECT "+s.nowMillis).Scan((*millis)(&now))
	return now, err
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

const misfiled = "COALESCE(live_key, '') <> CASE WHEN " + liveBooking + " THEN COALESCE(unique_key, '') ELSE '' END"

// Audit checks one snapshot of the whole inventory. It blocks no sale.
func (s *Store) Audit(ctx context.Context) (found []stock.Violation, err error) {
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		a := newAuditor(stock.NewAudit())
		err := errors.Join(
			a.resources.each(ctx, tx, a.addResource, ""),
			a.postings.each(ctx, tx, a.addEntries, ""),
			a.orders.each(ctx, tx, a.AddOrder, ""),
			holds.each(ctx, tx, func(h holdRow) { a.AddHold(h.Hold, h.names()[0]) }, ""),
			claims.each(ctx, tx, a.AddClaim, ""),
			a.addBookings(ctx, tx, "TRUE"),
		)
		found = a.Finish()
		return err
	})
	return found, err
}

// AuditOne checks one resource, or returns [ErrNotFound]. It reads only that resource's rows,
// and finds a product's orders through its ledger, and a coupon's through its claims. So only
// [Store.Audit] sees an order that those do not name.
func (s *Store) AuditOne(ctx context.Context, r stock.Resource) (found []stock.Violation, err error) {
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		if _, err := resourceNames.one(ctx, tx, "name", string(r)); err != nil {
			kind, id := r.Split()
			return missing(err, string(kind), id)
		}
		found, err = auditResource(ctx, tx, r)
		return err
	})
	return found, err
}

// AuditPage is [Store.AuditOne] for each of a page of resources, in order of name.
func (s *Store) AuditPage(ctx context.Context, page Page) (found []stock.Violation, next string, err error) {
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		var names []stock.Resource
		if names, next, err = paged(ctx, tx, resourceNames, filter{}, "name", func(r stock.Resource) string { return string(r) }, page); err != nil {
			return err
		}
		found = []stock.Violation{}
		for _, r := range names {
			more, err := auditResource(ctx, tx, r)
			if err != nil {
				return err
			}
			found = append(found, more[:min(len(more), stock.MaxViolations-len(found))]...)
		}
		return nil
	})
	return found, next, err
}

var resourceNames = keys[stock.Resource]("resources", "name")

func (s *Store) inSnapshot(ctx context.Context, read func(*sql.Tx) error) error {
	select {
	case s.auditing <- struct{}{}:
		defer func() { <-s.auditing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx, err := s.reader.BeginTx(ctx, &s.snapshot)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It wrote nothing.
	return read(tx)
}

func auditResource(ctx context.Context, q querier, r stock.Resource) ([]stock.Violation, error) {
	a := newAuditor(stock.NewAuditOf(r))
	var placed []any
	err := errors.Join(
		a.resources.each(ctx, q, a.addResource, "WHERE name = ?", string(r)),
		a.postings.each(ctx, q, func(entries []stock.Entry) {
			a.addEntries(entries)
			ids, _ := placements(entries)
			placed = append(placed, ids...)
		}, "WHERE resource = ?", string(r)),
	)
	if err != nil {
		return nil, err
	}

	switch kind, id := r.Split(); kind {
	case stock.KindProduct:
		err = errors.Join(
			a.orders.eachIn(ctx, q, a.AddOrder, "id", placed, ""),
			holds.eachIn(ctx, q, func(h holdRow) { a.AddHold(h.Hold, r) }, "order_id", placed, ""),
		)
	case stock.KindCoupon:
		var spenders []string
		err = claims.each(ctx, q, func(c stock.Claim) {
			a.AddClaim(c)
			spenders = append(spenders, c.OrderID)
		}, "WHERE coupon_id = ?", id)
		if err == nil {
			err = a.orders.eachIn(ctx, q, a.AddOrder, "id", distinct(slices.DeleteFunc(spenders, func(id string) bool { return id == "" })), "")
		}
	case stock.KindCalendar:
		err = a.addBookings(ctx, q, "calendar_id = ?", id)
	}
	return a.Finish(), err
}

// An auditor feeds rows to an audit. Its views report the rows that are unreadable, and go on.
type auditor struct {
	*stock.Audit
	indexed map[stock.Resource]bool

	resources view[resourceRow]
	postings  view[[]stock.Entry]
	orders    view[stock.Order]
	bookings  view[stock.Booking]
}

func newAuditor(audit *stock.Audit) *auditor {
	a := &auditor{Audit: audit, indexed: map[stock.Resource]bool{}}
	a.resources = resources.skipping(func(r resourceRow, err error) {
		a.addResource(r) // its counts were read
		a.AddUnreadable(r.name, "its settings", err)
	})
	a.postings = postings.skipping(func(entries []stock.Entry, err error) {
		a.AddUnreadable(entries[0].Resource, fmt.Sprint("its ledger from version ", entries[0].Version), err)
	})
	a.orders = orders.skipping(func(o stock.Order, err error) { a.AddUnreadable("", fmt.Sprintf("order %q", o.ID), err) })
	a.bookings = bookings.skipping(func(b stock.Booking, err error) {
		a.AddUnreadable(b.Resources()[0], fmt.Sprintf("booking %q", b.ID), err)
	})
	return a
}

func (a *auditor) addResource(r resourceRow) {
	a.AddResource(r.name, r.counts, r.version)
	if r.isCalendar() {
		a.indexed[r.name] = r.isIndexed()
	}
}

func (a *auditor) addEntries(entries []stock.Entry) {
	for _, e := range entries {
		a.AddEntry(e)
	}
}

// addBookings adds those that meet a condition on calendar_id. Their calendars come first.
func (a *auditor) addBookings(ctx context.Context, q querier, condition string, args ...any) error {
	var isMisfiled bool
	return errors.Join(
		a.bookings.also(misfiled, &isMisfiled).each(ctx, q, func(b stock.Booking) {
			if a.AddBooking(b); isMisfiled {
				a.AddMisfiledBooking(b)
			}
		}, "WHERE "+condition, args...),
		slotCounts.each(ctx, q, func(c count) {
			if a.indexed[c.Resource] {
				a.AddSlotCount(c.Use, c.n)
			}
		}, "WHERE "+condition, args...),
	)
}

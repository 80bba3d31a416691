package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Audit checks one snapshot of the whole inventory. It blocks no sale.
func (s *Store) Audit(ctx context.Context) (found []stock.Violation, err error) {
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		found, err = audit(ctx, tx, "")
		return err
	})
	return found, err
}

// AuditOne checks one resource, or returns [ErrNotFound]. It reads only that resource's rows,
// and finds a product's orders through its ledger, and a coupon's through its claims. So only
// [Store.Audit] sees an order that those do not name.
func (s *Store) AuditOne(ctx context.Context, r stock.Resource) (found []stock.Violation, err error) {
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		if _, err := resource(ctx, tx, resourceNames, r); err != nil {
			return err
		}
		found, err = audit(ctx, tx, r)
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
			more, err := audit(ctx, tx, r)
			if err != nil {
				return err
			}
			found = append(found, more[:min(len(more), stock.MaxViolations-len(found))]...)
		}
		return nil
	})
	return found, next, err
}

func (s *Store) inSnapshot(ctx context.Context, read func(*sql.Tx) error) error {
	select {
	case s.auditing <- struct{}{}:
		defer func() { <-s.auditing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx, err := s.readers.BeginTx(ctx, &s.snapshot)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It wrote nothing.
	return read(tx)
}

// An auditor is an audit, and what the kinds need to know to find its records.
type auditor struct {
	*stock.Audit
	only      stock.Resource // unless it is empty
	recordIDs []string       // that the ledger of that one resource names
	indexed   map[stock.Resource]bool
}

// audit checks one resource or, given "", all of them. It reports an unreadable row, and goes on.
func audit(ctx context.Context, q querier, only stock.Resource) ([]stock.Violation, error) {
	a := &auditor{Audit: stock.NewAudit(only), only: only, indexed: map[stock.Resource]bool{}}
	var byName, byResource string
	var args []any
	if only != "" {
		byName, byResource, args = "WHERE name = ?", "WHERE resource = ?", []any{string(only)}
	}
	err := errors.Join(
		resources.each(ctx, q, a.addResource, byName, args...),
		postings.skipping(func(entries []stock.Entry, _ error) {
			a.AddUnreadable(entries[0].Resource, fmt.Sprint("its ledger from version ", entries[0].Version))
		}).each(ctx, q, a.addEntries, byResource, args...),
	)
	for _, k := range kinds {
		if err == nil && (only == "" || k == kindOf(only)) {
			err = k.audit(ctx, q, a)
		}
	}
	return a.Finish(), err
}

func (a *auditor) addResource(r resourceRow) {
	a.AddResource(r.name, r.counts, r.version)
	a.indexed[r.name] = r.isIndexed()
	if k := kindOf(r.name); k != nil {
		if err := k.read(r, new(stock.NewRecords())); err != nil {
			a.AddUnreadable(r.name, "its settings")
		}
	}
}

func (a *auditor) addEntries(entries []stock.Entry) {
	for _, e := range entries {
		if a.AddEntry(e); a.only != "" {
			a.recordIDs = append(a.recordIDs, e.RecordID)
		}
	}
}

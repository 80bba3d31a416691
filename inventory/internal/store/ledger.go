package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// A row of the ledger is a posting: the entries that one commit made for one
// resource. A row for each entry would be a third of the cost of a sale in a rush.
const (
	postingColumns = "resource, version, at_ms, entries" // the version is the first entry's
	maxPosting     = 100                                 // entries
)

// entryFields lays an entry out as the JSON array that stands for it.
func entryFields(e *stock.Entry) []any {
	record := &e.OrderID
	switch kind, _ := e.Resource.Split(); kind {
	case stock.KindCoupon:
		record = &e.ClaimID
	case stock.KindCalendar:
		record = &e.BookingID
	case stock.KindProduct:
	}
	return []any{&e.Kind, &e.Change.Stock, &e.Change.Held, &e.Change.Sold, &e.Stock, record, &e.Reason}
}

func postingStatement(w Write) *statement {
	fields, first := map[stock.Resource][][]any{}, map[stock.Resource]int64{}
	for i, e := range w.Changes.Entries {
		fields[e.Resource] = append(fields[e.Resource], entryFields(&w.Changes.Entries[i]))
		first[e.Resource] = cmp.Or(first[e.Resource], e.Version)
	}
	st := insertInto("ledger", postingColumns+", fence")
	for _, r := range slices.Sorted(maps.Keys(fields)) {
		version := first[r]
		for entries := range slices.Chunk(fields[r], maxPosting) {
			st.add([]any{string(r), version, w.Loaded.Now.UnixMilli(), asJSON(&entries), int64(w.Fence)})
			version += maxPosting
		}
	}
	return st
}

// postings gives at least one entry, with its resource and version, even of a row that is unreadable.
var postings = view[[]stock.Entry]{
	query: "SELECT " + postingColumns + " FROM ledger",
	scan: func(rows scanner) ([]stock.Entry, error) {
		var first stock.Entry
		var arrays []json.RawMessage
		if err := rows.Scan(&first.Resource, &first.Version, (*millis)(&first.At), asJSON(&arrays)); err != nil {
			return []stock.Entry{first}, err
		}
		entries := slices.Repeat([]stock.Entry{first}, len(arrays))
		for i, array := range arrays {
			entries[i].Version += int64(i)
			if err := json.Unmarshal(array, new(entryFields(&entries[i]))); err != nil {
				return entries[:1], fmt.Errorf("version %d in the ledger of %v: %w", entries[i].Version, first.Resource, unreadable(err))
			}
		}
		return entries, nil
	},
}

// entriesOf returns those of a resource's entries that come after one version, up to and
// including another. It lacks those that are unreadable, which it gives to skip.
func entriesOf(ctx context.Context, q querier, r stock.Resource, after, upTo int64, skip func([]stock.Entry, error)) ([]stock.Entry, error) {
	const within = "WHERE resource = ? AND version > ? AND version <= ? ORDER BY version"
	runs, err := postings.skipping(skip).all(ctx, q, within, string(r), after-maxPosting, upTo)
	return slices.DeleteFunc(slices.Concat(runs...), func(e stock.Entry) bool { return e.Version <= after || e.Version > upTo }), err
}

// placements returns the ids of the orders that entries placed, each with its version. So
// the ledger is the index of a product's orders, which saves every sale a row.
func placements(entries []stock.Entry) (ids []any, versions map[string]int64) {
	versions = map[string]int64{}
	for _, e := range entries {
		if e.Kind == stock.EntryOrdered {
			ids, versions[e.OrderID] = append(ids, e.OrderID), e.Version
		}
	}
	return ids, versions
}

// maxScan is about the most entries that are read for one page, which may then be short.
const maxScan = 20_000

// pageLedger returns one page of what pick finds in a resource's entries.
func pageLedger[T any](ctx context.Context, s *Store, r stock.Resource, page Page, pick func([]stock.Entry, *filling[T, int64]) error) ([]T, string, error) {
	after, err := cursorOf[int64](page)
	if err != nil {
		return nil, "", err
	}
	row, err := s.resource(ctx, r)
	if err != nil {
		return nil, "", err
	}
	after = max(after, 0) // a cursor is the caller's to forge
	p, end := newFilling[T, int64](page), after+maxScan
	// The stride grows, for pick may pass over most.
	for stride := int64(min(page.Limit+1, pageStride)); !p.full && after < row.version; stride = min(2*stride, pageStride) {
		if after >= end {
			next, err := cursorAt(after)
			return p.rows, next, err
		}
		entries, err := entriesOf(ctx, s.reader, r, after, after+stride, func(_ []stock.Entry, err error) { leaveOut(string(r), err) })
		if err == nil {
			err = pick(entries, p)
		}
		if err != nil {
			return nil, "", err
		}
		after += stride
	}
	return p.page()
}

// Ledger lists a resource's entries, oldest first, or returns [ErrNotFound].
func (s *Store) Ledger(ctx context.Context, r stock.Resource, page Page) (entries []stock.Entry, next string, err error) {
	return pageLedger(ctx, s, r, page, func(entries []stock.Entry, p *filling[stock.Entry, int64]) error {
		for _, e := range entries {
			p.add(e, e.Version, len(e.Reason))
		}
		return nil
	})
}

// AfterVersion returns the page of a ledger that begins after a version.
func AfterVersion(version int64, limit int) (Page, error) {
	cursor, err := cursorAt(version)
	return Page{Limit: limit, Cursor: cursor}, err
}

// ordersOf lists a product's orders. An empty status stands for any.
func (s *Store) ordersOf(ctx context.Context, product stock.Resource, status stock.OrderStatus, page Page) ([]stock.Order, string, error) {
	found, next, err := pageLedger(ctx, s, product, page, func(entries []stock.Entry, p *filling[stock.Order, int64]) error {
		var picked []stock.Order
		var bytes int
		sizes := map[string]int{}
		ids, versions := placements(entries)
		err := orders.also(orders.bulk, &bytes).
			skipping(func(o stock.Order, err error) { leaveOut(o.ID, err) }).
			eachIn(ctx, s.reader, func(o stock.Order) { picked, sizes[o.ID] = append(picked, o), bytes }, "id", ids, "AND ? IN ('', status)", string(status))
		slices.SortFunc(picked, func(a, b stock.Order) int { return cmp.Compare(versions[a.ID], versions[b.ID]) })
		for _, o := range picked {
			p.add(o, versions[o.ID], sizes[o.ID])
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return []stock.Order{}, "", nil
	}
	return found, next, err
}

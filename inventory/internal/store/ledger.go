package store

import (
	"cmp"
	"context"
	"database/sql"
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
	if w.blind() {
		st.blindly()
	}
	return st
}

var postings = view[[]stock.Entry]{
	query: "SELECT " + postingColumns + " FROM ledger",
	scan: func(rows *sql.Rows) ([]stock.Entry, error) {
		var first stock.Entry
		var arrays []json.RawMessage
		if err := rows.Scan(&first.Resource, &first.Version, (*millis)(&first.At), asJSON(&arrays)); err != nil {
			return nil, err
		}
		entries := slices.Repeat([]stock.Entry{first}, len(arrays))
		for i, array := range arrays {
			entries[i].Version += int64(i)
			if err := json.Unmarshal(array, new(entryFields(&entries[i]))); err != nil {
				return nil, fmt.Errorf("version %d in the ledger of %v: %w", entries[i].Version, first.Resource, err)
			}
		}
		return entries, nil
	},
}

// maxScan is about the most entries that are read for one page, which may then be short.
const maxScan = 20_000

// versioned is something with its place in a ledger.
type versioned[T any] struct {
	value   T
	version int64
}

// pageLedger returns one page of what pick finds in a resource's entries.
func pageLedger[T any](ctx context.Context, s *Store, r stock.Resource, page Page, pick func([]stock.Entry) ([]versioned[T], error)) ([]T, string, error) {
	after, err := cursorOf[int64](page)
	if err != nil {
		return nil, "", err
	}
	row, err := s.resource(ctx, r)
	if err != nil {
		return nil, "", err
	}
	after = max(after, 0) // a cursor is the caller's to forge
	var found []versioned[T]
	valueOf, end := func(v versioned[T]) T { return v.value }, after+maxScan
	// The stride grows, for pick may pass over most.
	for stride := int64(page.Limit + 1); len(found) <= page.Limit && after < row.version; stride = min(2*stride, 2*maxList) {
		if after >= end {
			next, err := cursorAt(after)
			return project(found, valueOf), next, err
		}
		const within = "WHERE resource = ? AND version > ? AND version <= ? ORDER BY version"
		runs, err := postings.all(ctx, s.reader, within, string(r), after-maxPosting, after+stride)
		if err != nil {
			return nil, "", err
		}
		outside := func(e stock.Entry) bool { return e.Version <= after || e.Version > after+stride }
		picked, err := pick(slices.DeleteFunc(slices.Concat(runs...), outside))
		if err != nil {
			return nil, "", err
		}
		found, after = append(found, picked...), after+stride
	}
	found, next, err := cutPage(found, page, func(v versioned[T]) int64 { return v.version })
	return project(found, valueOf), next, err
}

// Ledger lists a resource's entries, oldest first, or returns [ErrNotFound].
func (s *Store) Ledger(ctx context.Context, r stock.Resource, page Page) (entries []stock.Entry, next string, err error) {
	return pageLedger(ctx, s, r, page, func(entries []stock.Entry) ([]versioned[stock.Entry], error) {
		return project(entries, func(e stock.Entry) versioned[stock.Entry] { return versioned[stock.Entry]{e, e.Version} }), nil
	})
}

// AfterVersion returns the page of a ledger that begins after a version.
func AfterVersion(version int64, limit int) (Page, error) {
	cursor, err := cursorAt(version)
	return Page{Limit: limit, Cursor: cursor}, err
}

// ordersOf uses the ledger as the index of a product's orders, which saves every
// sale a row. An empty status stands for any.
func (s *Store) ordersOf(ctx context.Context, product stock.Resource, status stock.OrderStatus, page Page) ([]stock.Order, string, error) {
	found, next, err := pageLedger(ctx, s, product, page, func(entries []stock.Entry) (picked []versioned[stock.Order], err error) {
		versions := map[string]int64{}
		for _, e := range entries {
			if e.Kind == stock.EntryOrdered {
				versions[e.OrderID] = e.Version
			}
		}
		add := func(o stock.Order) { picked = append(picked, versioned[stock.Order]{o, versions[o.ID]}) }
		err = orders.eachIn(ctx, s.reader, add, "id", distinct(slices.Collect(maps.Keys(versions))), "AND ? IN ('', status)", string(status))
		slices.SortFunc(picked, func(a, b versioned[stock.Order]) int { return cmp.Compare(a.version, b.version) })
		return picked, err
	})
	if errors.Is(err, ErrNotFound) {
		return []stock.Order{}, "", nil
	}
	return found, next, err
}

package store

import (
	"context"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// A row of the ledger is a posting: the entries that one commit made for one
// resource. A row for each entry would be a third of the cost of a sale in a rush.
const (
	postingColumns = "resource, version, at_ms, entries" // the version is the first entry's
	maxPosting     = 100                                 // entries
)

func postingStatement(w Write) *statement {
	byResource := map[stock.Resource][]stock.Entry{}
	for _, e := range w.Changes.Entries {
		byResource[e.Resource] = append(byResource[e.Resource], e)
	}
	st := insertInto("ledger", postingColumns+", fence, sold")
	for _, r := range slices.Sorted(maps.Keys(byResource)) {
		for entries := range slices.Chunk(byResource[r], maxPosting) {
			st.add([]any{string(r), entries[0].Version, entries[0].At.UnixMilli(), string(format.MarshalEntries(entries)), int64(w.Fence), entries[len(entries)-1].Sold})
		}
	}
	return st
}

// postings gives at least one entry, with its resource and version, even of a row that is unreadable.
var postings = view[[]stock.Entry]{
	query: "SELECT " + postingColumns + " FROM ledger",
	scan: func(rows scanner) ([]stock.Entry, error) {
		var first stock.Entry
		var text []byte
		if err := rows.Scan(&first.Resource, &first.Version, (*millis)(&first.At), &text); err != nil {
			return nil, err
		}
		entries, err := format.UnmarshalEntries(text, first)
		if err != nil {
			return []stock.Entry{first}, unreadable(err)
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

// maxScan is about the most entries that are read for one page, which may then be short.
const maxScan = 20_000

// pageLedger returns one page of what pick finds in a resource's entries.
func pageLedger[T any](ctx context.Context, s *Store, r stock.Resource, page Page, pick func([]stock.Entry, *filling[T, int64]) error) ([]T, string, error) {
	after, err := cursorOf[int64](page)
	if err != nil {
		return nil, "", err
	}
	row, err := resource(ctx, s.reader, resources, r)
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

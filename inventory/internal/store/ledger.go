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

package inventoryclient

import (
	"context"
	"iter"
	"net/url"
	"strconv"
)

// A GoodsFilter picks the goods that match all of its fields that are set.
type GoodsFilter struct {
	IDs         []string // up to 100
	Prefix      string   // of the id
	StockAtMost *int64
	Shortfall   bool // only products that have one
}

// Search yields the goods that match, in order of id.
func (s Shelf) Search(ctx context.Context, by GoodsFilter) iter.Seq2[Goods, error] {
	query := url.Values{"id": by.IDs, "prefix": {by.Prefix}}
	if by.StockAtMost != nil {
		query.Set("stock_at_most", strconv.FormatInt(*by.StockAtMost, 10))
	}
	if by.Shortfall {
		query.Set("shortfall", "true")
	}
	return list[Goods](ctx, s.client, path(s.plural), s.plural, query)
}

// A LedgerFilter picks the entries that match all of its fields that are set.
type LedgerFilter struct {
	After int64    // a version
	Kinds []string // any of them, such as "adjusted"
	Actor string   // an API key's name

	// NewestFirst reverses the order. It cannot be given with After.
	NewestFirst bool
}

// SearchLedger yields the changes that match, oldest first unless the filter says otherwise.
func (s Shelf) SearchLedger(ctx context.Context, id string, by LedgerFilter) iter.Seq2[Entry, error] {
	query := url.Values{"kind": by.Kinds, "actor": {by.Actor}}
	if by.After != 0 {
		query.Set("after", strconv.FormatInt(by.After, 10))
	}
	if by.NewestFirst {
		query.Set("newest_first", "true")
	}
	return list[Entry](ctx, s.client, path(s.plural, id, "ledger"), "entries", query)
}

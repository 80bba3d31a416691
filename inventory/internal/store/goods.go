package store

import (
	"context"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var goodsRows = resourcesAs(goodsOf)

func goodsOf(r resourceRow) (stock.Goods, error) {
	_, id := r.name.Split()
	g := stock.Goods{ID: id, Counts: r.counts, Version: r.version, CreatedAt: r.created, UpdatedAt: r.updated, Counted: r.counted}
	err := readSettings(r.settings, &g.Settings)
	return g, unreadable(err)
}

// goods is the part of a [kind] that products and coupons share.
type goods struct{}

func (goods) read(row resourceRow, into *stock.Records) error {
	g, err := goodsOf(row)
	if err == nil {
		into.Goods[row.name] = g
	}
	return err
}

func (goods) written(w Write, r stock.Resource) (row resourceRow, err error) {
	g := w.Changes.Goods[r]
	row = resourceRow{version: g.Version, counts: g.Counts, created: g.CreatedAt, updated: g.UpdatedAt, counted: g.Counted, indexed: w.indexedAfter(r)}
	row.settings, err = amendSettings(w.Loaded.rows[r].settings, w.Loaded.Goods[r].Settings, g.Settings)
	return row, err
}

// Goods returns a product or a coupon, or [ErrNotFound].
func (s *Store) Goods(ctx context.Context, r stock.Resource) (stock.Goods, error) {
	g, err := resource(ctx, s.reader, goodsRows, r)
	if err == nil {
		err = fillUpdated(ctx, s.reader, updates{versionOf(r, g.Version): &g.UpdatedAt})
	}
	return g, err
}

// ListGoods lists products or coupons in order of id.
func (s *Store) ListGoods(ctx context.Context, kind stock.Kind, by ResourceFilter, page Page) (found []stock.Goods, next string, err error) {
	if found, next, err = resourcePage(ctx, s.reader, goodsRows, kind, by, func(g stock.Goods) string { return g.ID }, page); err != nil {
		return nil, "", err
	}
	times := updates{}
	for i, g := range found {
		times[versionOf(kind.Resource(g.ID), g.Version)] = &found[i].UpdatedAt
	}
	return found, next, fillUpdated(ctx, s.reader, times)
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

const resourceColumns = "name, revision, fence, version, stock, held, sold, shortfall, created_ms, updated_version, updated_ms, " +
	"counted_version, counted_ms, indexed_version, settings, newer_settings"

// A resourceRow is a resource of any kind. Only its kind knows what its settings mean.
type resourceRow struct {
	name     stock.Resource
	revision int64
	fence    lock.Fence
	version  int64
	counts   stock.Counts
	created  time.Time
	updated  time.Time // zero if the first release made the last change
	counted  stock.Point
	indexed  int64 // the version that the kind's index covers: user_orders or slot_counts
	settings storedSettings
}

func (r resourceRow) isIndexed() bool { return r.indexed == r.version }

var (
	resourceNames = keys[stock.Resource]("resources", "name")
	resources     = resourcesAs(func(r resourceRow) (resourceRow, error) { return r, nil })
)

// resourcesAs returns the view of the resources as decode makes them.
func resourcesAs[T any](decode func(resourceRow) (T, error)) view[T] {
	scan := func(rows scanner) (none T, err error) {
		var r resourceRow
		var updatedVersion int64
		err = rows.Scan(&r.name, &r.revision, (*int64)(&r.fence), &r.version, &r.counts.Stock, &r.counts.Held, &r.counts.Sold, &r.counts.Shortfall,
			(*millis)(&r.created), &updatedVersion, (*millis)(&r.updated), &r.counted.Version, (*millis)(&r.counted.At), &r.indexed,
			&r.settings.first, &r.settings.newer)
		if err != nil {
			return none, err
		}
		if updatedVersion != r.version {
			r.updated = time.Time{}
		}
		return decode(r)
	}
	return view[T]{query: "SELECT " + resourceColumns + " FROM resources", scan: scan, bulk: "OCTET_LENGTH(settings)"}
}

// resourceStatement has the check that makes the inventory safe. It is a compare-and-set of
// many rows at once. A row that is no longer at the revision that was loaded gets a NULL
// revision, which the table refuses, and that fails the transaction. So does a row that has
// appeared since it was found missing.
func (d *dialect) resourceStatement(w Write) *statement {
	st := insertInto("resources", resourceColumns).orUpdate(d, "fence", "version", "stock", "held", "sold", "shortfall",
		"updated_version", "updated_ms", "counted_version", "counted_ms", "settings", "newer_settings", "indexed_version")
	st.tail += ", revision = CASE WHEN revision + 1 = " + fmt.Sprintf(d.proposed, "revision") + " THEN revision + 1 END"
	for _, name := range w.Changes.Resources() {
		r, err := w.rowOf(name)
		st.err = cmp.Or(st.err, err)
		st.add([]any{
			string(name), r.revision, int64(r.fence), r.version,
			r.counts.Stock, r.counts.Held, r.counts.Sold, r.counts.Shortfall, r.created.UnixMilli(),
			r.version, millis(r.updated), r.counted.Version, millis(r.counted.At), r.indexed, r.settings.first, r.settings.newer,
		})
	}
	return st
}

// rowOf returns a resource's row as a write leaves it.
func (w Write) rowOf(name stock.Resource) (resourceRow, error) {
	old := w.Loaded.rows[name] // a new resource had revision 0
	r, err := kindOf(name).written(w, name)
	r.name, r.revision, r.fence = name, old.revision+1, cmp.Or(w.Fence, old.fence)
	r.counted.At = r.counted.At.Truncate(time.Millisecond)
	return r, err
}

// takeoverStatement records each fence that the write lowers.
func takeoverStatement(w Write) *statement {
	takeovers := insertInto("takeovers", "resource, revision, after_version, old_fence, new_fence, at_ms")
	for name, old := range w.Loaded.rows {
		if w.Outfenced() && old.fence > w.Fence {
			takeovers.add([]any{string(name), old.revision + 1, old.version, int64(old.fence), int64(w.Fence), w.Loaded.Now.UnixMilli()})
		}
	}
	return takeovers
}

// resource returns one resource from a view of them, or [ErrNotFound].
func resource[T any](ctx context.Context, q querier, v view[T], r stock.Resource) (T, error) {
	found, err := v.one(ctx, q, "name", string(r))
	kind, id := r.Split()
	return found, missing(err, string(kind), id)
}

// A ResourceFilter picks the goods or calendars that match all of its fields that are set.
type ResourceFilter struct {
	IDs    []string
	Prefix string // of the id

	// No index serves these two, for every sale would have to keep it.
	StockAtMost *int64
	Short       bool // it has a shortfall
}

// resourcePage returns a page of one kind from a view of the resources, in order of id.
func resourcePage[T any](ctx context.Context, q querier, v view[T], kind stock.Kind, by ResourceFilter, id func(T) string, page Page) ([]T, string, error) {
	f := filter{least: string(kind.Resource(by.Prefix))}
	f.add("name < ?", f.least+string(unicode.MaxRune)) // no id has that rune, which is unprintable
	if len(by.IDs) > 0 {
		names := distinct(project(by.IDs, kind.Resource))
		f.add("name IN "+placeholders(len(names)), names...)
	}
	if by.StockAtMost != nil {
		f.add("stock <= ?", *by.StockAtMost)
	}
	if by.Short {
		f.add("shortfall > 0")
	}
	return paged(ctx, q, v, f, "name", func(row T) string { return string(kind.Resource(id(row))) }, page)
}

package store

import (
	"context"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// kinds is the table of the kinds of resource. They are loaded in this order, because an order
// names its claim.
var kinds = []kind{products{}, coupons{}, calendars{}}

// A kind is all that the store does differently for one kind of resource and its records.
type kind interface {
	name() stock.Kind

	// table is where its records are. It has the column id.
	table() string

	// read adds the resource in a row to records, or returns [ErrUnreadable].
	read(row resourceRow, into *stock.Records) error

	// written returns a resource's row as a write leaves it. The caller
	// fills in the name, the revision and the fence.
	written(w Write, r stock.Resource) (resourceRow, error)

	// locate calls found for each of the records that exists, with the resources that it hangs on.
	locate(ctx context.Context, q querier, ids []any, found func(id string, on []stock.Resource)) error

	// load reads the records and the counts that a batch needs. Its resources have been read.
	load(ctx context.Context, q querier, d *dialect, l *Loaded) error

	// statements write the records that a write has changed.
	statements(d *dialect, w Write) []*statement

	// audit gives an audit the records of the one resource that it is about, or else all.
	audit(ctx context.Context, q querier, a *auditor) error
}

// kindOf returns nil for a kind that only a later release has.
func kindOf(r stock.Resource) kind {
	name, _ := r.Split()
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name() == name }); i >= 0 {
		return kinds[i]
	}
	return nil
}

// idsOf returns, as arguments, the ids of those of the records that are of one kind.
func idsOf(k kind, records []stock.RecordID) []any {
	var ids []string
	for _, record := range records {
		if record.Kind == k.name() {
			ids = append(ids, record.ID)
		}
	}
	return distinct(ids)
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// No count reads more than the records that it is about, so one user's long history, or one
// large slot, slows nobody.

type count struct {
	stock.Use
	n int64
}

// counts returns the view of a query for a resource's id, what is counted, a date
// and a count.
func counts(kind stock.Kind, measure stock.Measure, query string) view[count] {
	return view[count]{query: query, scan: func(rows scanner) (c count, err error) {
		var id string
		err = rows.Scan(&id, &c.Of, &c.Date, &c.n)
		c.Resource, c.Measure = kind.Resource(id), measure
		return c, err
	}}
}

// uses returns the counts of one measure that a batch asks for.
func (l *Loaded) uses(measure stock.Measure) (uses []stock.Use) {
	for _, req := range l.requests {
		for _, u := range req.Uses {
			if u.Measure == measure {
				uses = append(uses, u)
			}
		}
	}
	return uses
}

func (l *Loaded) setCount(c count) { l.Usage[c.Use] = c.n }

// damagedCount is the name in [Loaded.damage] of a count that has an unreadable record in it.
func damagedCount(measure stock.Measure, of string) string { return fmt.Sprint(measure, "/", of) }

// using returns a view whose table is read through an index.
func (v view[T]) using(d *dialect, index string) view[T] {
	v.query += " " + fmt.Sprintf(d.useIndex, index)
	return v
}

// maxUses is the most in one query. SQLite allows 1,000 alternatives.
const maxUses = 500

// eachOf calls f for every row that one of the uses is about. The condition has a placeholder
// for a resource's id, and one for a date if the uses have dates. It ends with the column of
// what they are of.
func (v view[T]) eachOf(ctx context.Context, q querier, f func(T), uses []stock.Use, condition, tail string) error {
	byGroup := func(a, b stock.Use) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Date, b.Date))
	}
	uses = slices.Compact(slices.SortedFunc(slices.Values(uses), func(a, b stock.Use) int { return cmp.Or(byGroup(a, b), cmp.Compare(a.Of, b.Of)) }))
	size := func(u stock.Use) int {
		return len(condition) + literalSize(string(u.Resource)) + literalSize(u.Of) + len(" IN () OR 'YYYY-MM-DD'")
	}

	for some := range chunks(uses, maxUses, maxListBytes, size) {
		var alternatives []string
		var args []any
		for len(some) > 0 {
			_, id := some[0].Resource.Split()
			if args = append(args, id); some[0].Date != "" {
				args = append(args, string(some[0].Date))
			}
			n := 0
			for ; n < len(some) && byGroup(some[0], some[n]) == 0; n++ {
				args = append(args, some[n].Of)
			}
			alternatives, some = append(alternatives, condition+" IN "+placeholders(n)), some[n:]
		}
		if err := v.each(ctx, q, f, "WHERE "+strings.Join(alternatives, " OR ")+" "+tail, args...); err != nil {
			return err
		}
	}
	return nil
}

package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// momentsAtOnce keeps a query within the smallest packet, and quick for SQLite to bind.
const momentsAtOnce = 50

const deltaColumns = "resource, version, units, at_ms"

func deltaStatement(w Write) *statement {
	st := insertInto("ledger_deltas", deltaColumns)
	for _, d := range w.Changes.Deltas {
		st.add([]any{string(d.Resource), d.Version, d.Units, millis(d.At)})
	}
	return st
}

var deltas = view[stock.Delta]{
	query: "SELECT " + deltaColumns + " FROM ledger_deltas",
	scan: func(rows scanner) (d stock.Delta, err error) {
		err = rows.Scan(&d.Resource, &d.Version, &d.Units, (*millis)(&d.At))
		return d, err
	},
}

// loadPasts reads what the ledger says of the moments at which products were counted.
//
// Each row of the ledger has the units sold so far, so one row gives the figure for a moment.
// The database passes over the rows since then, and sends none of them.
func (l *Loaded) loadPasts(ctx context.Context, q querier) error {
	wanted := map[stock.Moment]bool{}
	for _, req := range l.requests {
		for _, m := range l.MomentsToRead(req) {
			wanted[m] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	l.Pasts = map[stock.Moment]stock.Past{}
	unreadable := map[stock.Resource]error{}
	skip := func(entries []stock.Entry, err error) { unreadable[entries[0].Resource] = err }
	for moments := range slices.Chunk(slices.Collect(maps.Keys(wanted)), momentsAtOnce) {
		if err := l.findPasts(ctx, q, moments, skip); err != nil {
			return err
		}
		if err := l.completePasts(ctx, q, moments, skip); err != nil {
			return err
		}
	}
	for _, req := range l.requests {
		for _, m := range l.MomentsToRead(req) {
			if err := unreadable[m.Resource]; err != nil {
				l.damage[string(req.Key[:])] = err
			}
		}
	}
	return nil
}

// eachLastPosting calls found for each moment with the last row of the ledger that is not
// after it, if there is one. sold is NULL if the first release wrote the row.
func eachLastPosting(ctx context.Context, q querier, moments []stock.Moment, skip func([]stock.Entry, error), found func(m stock.Moment, entries []stock.Entry, sold sql.NullInt64)) error {
	const last = "SELECT * FROM (SELECT " + postingColumns + ", sold, %[1]d AS place FROM ledger " +
		"WHERE resource = ? AND version <= ? AND at_ms <= ? ORDER BY version DESC LIMIT 1) AS last%[1]d"
	var selects []string
	var args []any
	for i, m := range moments {
		version, at := int64(math.MaxInt64), m.At.UnixMilli()
		if m.Version != 0 {
			version, at = m.Version, math.MaxInt64
		}
		selects, args = append(selects, fmt.Sprintf(last, i)), append(args, string(m.Resource), version, at)
	}
	var sold sql.NullInt64
	var place int
	rows := view[[]stock.Entry]{query: strings.Join(selects, " UNION ALL "), skip: skip, scan: func(row scanner) ([]stock.Entry, error) {
		return postings.scan(wider{wider{row, &place}, &sold})
	}}
	return rows.each(ctx, q, func(entries []stock.Entry) { found(moments[place], entries, sold) }, "", args...)
}

// findPasts finds each moment's point, and what was sold by then.
func (l *Loaded) findPasts(ctx context.Context, q querier, moments []stock.Moment, skip func([]stock.Entry, error)) error {
	for _, m := range moments {
		l.Pasts[m] = stock.Past{Superseded: true} // unless the product was there by then
	}
	var untotalled []stock.Moment
	err := eachLastPosting(ctx, q, moments, skip, func(m stock.Moment, entries []stock.Entry, sold sql.NullInt64) {
		last := entries[len(entries)-1]
		point := stock.Point{Version: cmp.Or(m.Version, last.Version), At: last.At}
		l.Pasts[m] = stock.Past{Point: point, Sold: sold.Int64 - soldAfter(point.Version, entries)}
		if !sold.Valid {
			untotalled = append(untotalled, m)
		}
	})
	for _, m := range untotalled {
		past, now := l.Pasts[m], l.Goods[m.Resource]
		var since []stock.Entry
		if err == nil && past.Version < now.Version {
			since, err = entriesOf(ctx, q, m.Resource, past.Version, now.Version, skip)
		}
		past.Sold = now.Sold - soldAfter(past.Version, since)
		l.Pasts[m] = past
	}
	return err
}

func soldAfter(version int64, entries []stock.Entry) (sold int64) {
	for _, e := range entries {
		if e.Version > version {
			sold += e.Change.Sold
		}
	}
	return sold
}

// completePasts adds what has come after each point: deltas, and the first release's adjustments.
func (l *Loaded) completePasts(ctx context.Context, q querier, moments []stock.Moment, skip func([]stock.Entry, error)) error {
	moments = slices.DeleteFunc(slices.Clone(moments), func(m stock.Moment) bool {
		return l.Pasts[m].Superseded || l.Pasts[m].Version >= l.Goods[m.Resource].Version
	})
	if len(moments) == 0 {
		return nil
	}
	since := "WHERE (" + strings.Repeat(" OR resource = ? AND version > ?", len(moments))[len(" OR "):] + ")"
	args := func(slack int64) (args []any) {
		for _, m := range moments {
			args = append(args, string(m.Resource), l.Pasts[m].Version-slack)
		}
		return args
	}
	amend := func(r stock.Resource, version int64, change func(*stock.Past)) {
		for _, m := range moments {
			if past := l.Pasts[m]; m.Resource == r && version > past.Version {
				change(&past)
				l.Pasts[m] = past
			}
		}
	}

	err := deltas.each(ctx, q, func(d stock.Delta) {
		amend(d.Resource, d.Version, func(p *stock.Past) { p.Deltas = append(p.Deltas, d) })
	}, since, args(0)...)
	if err != nil {
		return err
	}
	return postings.skipping(skip).each(ctx, q, func(entries []stock.Entry) {
		for _, e := range entries {
			if e.Kind == stock.EntryAdjusted {
				amend(e.Resource, e.Version, func(p *stock.Past) { p.Superseded = true })
			}
		}
	}, since+` AND sold IS NULL AND INSTR(entries, '"adjusted"') > 0`, args(maxPosting)...)
}

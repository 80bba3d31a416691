package store

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// A statement is SQL around a list of rows. With no rows it is not sent.
type statement struct {
	head, tail string
	rows       [][]any

	// match makes the rows the alternatives of a WHERE. Without it they are a list of tuples.
	match string
}

func insertInto(table, columns string) *statement {
	return &statement{head: "INSERT INTO " + table + " (" + columns + ") VALUES "}
}

// orUpdate makes an insert set these columns in the rows that already exist.
func (st *statement) orUpdate(d *dialect, columns ...string) *statement {
	assignments := project(columns, func(c string) string { return c + " = " + fmt.Sprintf(d.proposed, c) })
	st.tail = " " + d.upsert + " " + strings.Join(assignments, ", ")
	return st
}

func (st *statement) add(values []any) { st.rows = append(st.rows, values) }

// encode turns the rows' values into text and numbers, whose size can be told.
func (st *statement) encode() (err error) {
	for _, row := range st.rows {
		for i, value := range row {
			if v, ok := value.(driver.Valuer); ok {
				if row[i], err = v.Value(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// size returns the most bytes that an encoded row adds to the statement.
func (st *statement) size(row []any) int {
	bytes := len(st.match) + len(" OR ")
	for _, value := range row {
		bytes += literalSize(value)
	}
	return bytes
}

// text returns the SQL for some of the rows.
func (st *statement) text(rows [][]any) string {
	if st.match != "" {
		return st.head + st.match + strings.Repeat(" OR "+st.match, len(rows)-1) + st.tail
	}
	return st.head + strings.Repeat(","+placeholders(len(rows[0])), len(rows))[1:] + st.tail
}

// recordStatements returns all of a write but its resources and their ledgers.
func (d *dialect) recordStatements(w Write) []*statement {
	was, is := w.Loaded.Records, w.Changes.Records
	order := func(o *stock.Order) []any {
		return orderValues(o, amendedList(w.Loaded.texts[o.ID], was.Orders[o.ID].Items, o.Items))
	}
	booking := func(b *stock.Booking) []any {
		return bookingValues(b, amendedList(w.Loaded.texts[b.ID], was.Bookings[b.ID].Reviews, b.Reviews))
	}
	return slices.Concat(
		[]*statement{answerStatement(w), takeoverStatement(w)},
		tableStatements(d, "orders", orderColumns, was.Orders, is.Orders, order, "status", "items", "expires_ms"),
		d.holdStatements(was.Orders, is.Orders),
		tableStatements(d, "claims", claimColumns, was.Claims, is.Claims, claimValues, "status", "order_id"),
		tableStatements(d, "bookings", bookingColumns+", live_key", was.Bookings, is.Bookings, booking, "status", "reviews", "live_key"),
		d.userOrderStatements(w),
		d.slotCountStatements(w),
	)
}

// resourceStatement has the check that makes the inventory safe. It is a
// compare-and-set of many rows at once: a row that is not at the revision just
// before the proposed one gets a NULL revision, which the table refuses. So does a
// row that appeared after it was found missing.
func (d *dialect) resourceStatement(w Write) *statement {
	guarded := insertInto("resources", resourceColumns).orUpdate(d, "fence", "version", "stock", "held", "sold", "settings", "indexed_version")
	guarded.tail += ", revision = CASE WHEN revision + 1 = " + fmt.Sprintf(d.proposed, "revision") + " THEN revision + 1 END"
	for _, name := range w.resources() {
		old := w.Loaded.rows[name] // a new resource had revision 0
		next := guard{revision: old.revision + 1, fence: cmp.Or(w.Fence, old.fence)}
		if g, ok := w.Changes.Goods[name]; ok {
			guarded.add(goodsValues(name, next, &g, amended(old.settings, old.goods.Settings, g.Settings), w.indexedAfter(name)))
		} else {
			c := w.Changes.Calendars[name]
			guarded.add(calendarValues(name, next, &c, amended(old.settings, old.calendar.Schedule, c.Schedule)))
		}
	}
	return guarded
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

// tableStatements updates before it inserts, so that a unique key can pass from
// one record to another. A new record gets a plain insert, which a duplicate fails.
func tableStatements[T any](d *dialect, table, columns string, was, is map[string]T, values func(*T) []any, mutable ...string) []*statement {
	if len(is) == 0 {
		return nil
	}
	updated, inserted := insertInto(table, columns).orUpdate(d, mutable...), insertInto(table, columns)
	for _, id := range slices.Sorted(maps.Keys(is)) {
		st := inserted
		if _, ok := was[id]; ok {
			st = updated
		}
		st.add(values(new(is[id])))
	}
	return []*statement{updated, inserted}
}

// holdStatements keeps the list of holds in step with the orders.
func (d *dialect) holdStatements(was, is map[string]stock.Order) []*statement {
	held := insertInto("holds", holdColumns).orUpdate(d, "expires_ms")
	ended := &statement{head: "DELETE FROM holds WHERE order_id IN (", tail: ")"}
	for id, o := range is {
		if o.Status == stock.OrderHeld {
			held.add(holdValues(&o))
		} else if was[id].Status == stock.OrderHeld {
			ended.add([]any{id})
		}
	}
	return []*statement{held, ended}
}

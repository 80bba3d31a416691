package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

var (
	isOnHand = regexp.MustCompile(`on[ -]?hand\b`).MatchString

	// unitsOnHand leaves out such columns as "value on hand".
	unitsOnHand = regexp.MustCompile(`^((stock|quantity|qty|units|inventory) ?)?on[ -]?hand( (stock|quantity|qty|units)| \(current\))?$`)

	isPromised = hasWord("committed", "reserved", "allocated", "unavailable")
)

// recountName is the column that Shopify exports blank, for a stocktake to fill in.
const recountName = "on hand (new)"

// onHand has the columns that matter only if the units on hand are read.
type onHand struct {
	recount  int   // beats the stock's column where it is filled in
	promised []int // of units that are on hand, and yet may not be for sale
}

// readOnHand makes the table take its stock from the column of units on hand, if those are asked
// for and it has any. Otherwise its usual column is taken to have them.
func (t *table) readOnHand(o Options) {
	t.recount = absent
	if !o.OnHand || o.StockColumn != "" || !slices.ContainsFunc(t.names, isOnHand) {
		return
	}
	t.stockNames, t.locationColumns, t.doubt, t.mayBeFlag = nil, nil, "", false
	t.noStock = "name the column of units on hand with --stock-column"
	for i, name := range t.names {
		if unitsOnHand.MatchString(name) {
			t.stockNames = append(t.stockNames, name)
		} else if isPromised(name) {
			t.promised = append(t.promised, i)
		}
	}
	if t.stockNames == nil {
		t.stockNames = []string{recountName}
	} else {
		t.recount = t.column(recountName)
	}
}

// count returns the cell that has a row's count for one of the columns of stock.
func (t *table) count(row sheet.Row, column int) sheet.Cell {
	if c := row.Cell(t.recount); c.Value != "" {
		return c
	}
	return row.Cell(column)
}

// notePromised warns once of each column that shows units on hand to be spoken for. Only the
// file's owner knows whether those are this inventory's holds, which a count must include, or
// its sales, which it must not.
func (t *tally) notePromised(row sheet.Row) {
	for _, column := range t.table.promised {
		if !t.promised[column] && strings.ContainsAny(row.Cell(column).Value, "123456789") {
			t.promised[column] = true
			t.Warnings.Add(row.Line, "here and perhaps below, the count on hand includes units under %.40q. If they are sold or unfit for sale, and not just held, "+
				"this puts them on sale: name a column without them with --stock-column", t.table.Cell(column).Text)
		}
	}
}

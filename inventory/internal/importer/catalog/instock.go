package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

// A shop can mark a product out of stock while its count is above 0. An import that missed
// the mark would put those units on sale, so this file finds the column that has it, or
// stops the import where it may have been missed.

// noColumn, as --in-stock-column, says that the file has no such mark.
const noColumn = "none"

// inStockNames are Magento's name for the column, and WooCommerce's, which follows the
// language of the shop.
var inStockNames = []string{
	"is in stock", "in stock?", "vorrätig?", "en stock ?", "¿en inventario?", "¿hay existencias?", "em estoque?", "op voorraad?", "в наличии?", //nolint:misspell // Spanish
}

func (t *table) chooseInStock(given string) (int, error) {
	switch usual := t.column(slices.Concat(t.inStockNames, inStockNames)...); {
	case given == noColumn, given == "" && slices.Contains(t.stocks, usual):
		return absent, nil
	case given == "":
		return usual, nil
	}
	return t.choose("--in-stock-column", given, nil)
}

// parseInStock takes a blank for yes.
func parseInStock(c sheet.Cell) (bool, error) {
	if slices.Contains([]string{"", "1", "yes", "y", "true", "in stock", "instock", "backorder", "onbackorder"}, fold(c.Text)) {
		return true, nil
	}
	if n, err := parseCount(c, ""); err == nil && n == 1 || isOff(c) {
		return n == 1, nil
	}
	return false, fmt.Errorf("%.40q does not say whether it is in stock: write 1 or 0, or give --in-stock-column %s to ignore that column", c.Text, noColumn)
}

func isOff(c sheet.Cell) bool {
	n, err := parseCount(c, "")
	return err == nil && n == 0 || slices.Contains([]string{"no", "n", "false", "out of stock", "outofstock"}, fold(c.Text))
}

// hasProductType reports whether a row has a type of product as WooCommerce and Magento
// write it, which is the same in every language. It knows the counted types, and any others given.
func hasProductType(row sheet.Row, others ...string) bool {
	return slices.ContainsFunc(row.Cells, func(c sheet.Cell) bool {
		kind, _, _ := strings.Cut(c.Text, ", ") // as in "simple, virtual"
		return kind == "simple" || kind == "variable" || kind == "variation" || kind == "configurable" || slices.Contains(others, kind)
	})
}

// A survey notes what the columns hold that a table does not read. Whatever their headers
// were changed to, their values give away those that decide whether a count is for sale.
type survey struct {
	table    *table
	columns  []columnSurvey
	fromShop bool // a row has a shop's type of product
}

type columnSurvey struct {
	notFlag, notTracker bool // it has a value that such a column cannot have
	tracks              bool // it has Shopify's mark of a tracked count
	zeroOn, blankOn     int  // the first line that has such a value beside a count
}

func newSurvey(t *table) survey { return survey{table: t, columns: make([]columnSurvey, len(t.Cells))} }

func (s *survey) add(row sheet.Row) {
	s.fromShop = s.fromShop || s.table.title == plainTitle && hasProductType(row)
	count := row.Cell(s.table.stocks[0]).Value
	hasUnits := strings.ContainsAny(count, "123456789") && !strings.Contains(count, "-")
	for i := range min(len(s.columns), len(row.Cells)) {
		c, text := &s.columns[i], row.Cell(i).Text
		c.notFlag = c.notFlag || text != "" && text != "0" && text != "1" && text != "backorder"
		c.notTracker = c.notTracker || text != "" && text != "shopify"
		switch {
		case text == "shopify":
			c.tracks = true
		case text == "0" && hasUnits && c.zeroOn == 0:
			c.zeroOn = row.Line
		case text == "" && count != "" && c.blankOn == 0:
			c.blankOn = row.Line
		}
	}
}

// check returns an error if a column that was not read may keep counted units from sale.
func (s *survey) check(o Options) error {
	t := s.table
	renamed := o.IDColumn != "" || o.StockColumn != ""
	mayBeExport := renamed || t.has("sku") && t.has("quantity") // as Magento's stock sources have
	var flags []string
	var line int
	for i, c := range s.columns {
		switch {
		case i == t.id, i == t.name, i == t.location, i == t.tracker, i == t.recount, slices.Contains(t.stocks, i):
		case c.tracks && !c.notTracker && c.blankOn > 0 && (renamed || t.has("handle", "url handle")):
			return fmt.Errorf(`the column %.40q looks like Shopify's inventory tracker, by which the count on line %d is not tracked: name it "Inventory tracker", or delete it`,
				t.Cell(i).Text, c.blankOn)
		case c.notFlag, c.zeroOn == 0, t.inStock != absent, o.InStockColumn != "":
		case s.fromShop || t.marksStock, mayBeExport && i+1 == t.stocks[0] && asksOrStates(t.names[i]):
			flags, line = append(flags, t.Cell(i).Text), max(line, c.zeroOn)
		}
	}
	if flags == nil {
		return nil
	}
	return fmt.Errorf("a 0 under %.40q, as on line %d, may mark counted units as out of stock: name the column that says so with --in-stock-column, or give --in-stock-column %s",
		flags[:min(len(flags), maxColumnsShown)], line, noColumn)
}

// asksOrStates reports whether a header is like those that come just before the count in
// WooCommerce's export, a question, and in Magento's stock sources, a status.
func asksOrStates(name string) bool {
	return isQuestion(name) || hasWord("status", "statut", "stato", "estado", "статус", "状态")(name)
}

// isQuestion knows the Arabic and the Greek mark too.
func isQuestion(name string) bool { return strings.ContainsAny(name, "?؟;") }

package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

// absent is the column that a file does not have. Its cells are empty.
const absent = -1

// A header is a row, taken as the names of columns.
type header struct {
	sheet.Row
	names []string // folded
}

func newHeader(row sheet.Row) header {
	h := header{Row: row}
	for _, c := range row.Cells {
		h.names = append(h.names, fold(c.Text))
	}
	return h
}

// column returns the first of the names that the header has.
func (h header) column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(h.names, name); i >= 0 {
			return i
		}
	}
	return absent
}

func (h header) has(names ...string) bool { return h.column(names...) != absent }

// choose returns the column that a flag names, or else the one that has any of the
// usual names. Two would be a guess, and so are an error.
func (h header) choose(flag, given string, usual []string) (int, error) {
	if given != "" {
		usual = []string{fold(given)}
	}
	found := absent
	for i, name := range h.names {
		if !slices.Contains(usual, name) {
			continue
		}
		if found != absent {
			return absent, fmt.Errorf("columns %d (%.40q) and %d (%.40q) could both be meant: pick one with %s, or rename the other",
				found+1, h.Cell(found).Text, i+1, h.Cell(i).Text, flag)
		}
		found = i
	}
	if found == absent && given != "" {
		return absent, fmt.Errorf("%s %q is not among the columns %s", flag, given, h)
	}
	return found, nil
}

func (h header) String() string {
	var names []string
	for _, c := range h.Cells[:min(len(h.Cells), maxColumnsShown)] {
		names = append(names, fmt.Sprintf("%.40q", c.Text))
	}
	if len(h.Cells) > maxColumnsShown {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// A table is a header whose columns have their meanings.
type table struct {
	header
	layout
	id, name, location, inStock, tracker int
	stocks                               []int // one, or one for each location
	onHand
}

// newTable returns why a row is not a header, if it is not.
func newTable(row sheet.Row, o Options) (*table, error) {
	h := newHeader(row)
	t := &table{header: h, layout: recognise(h, o)}
	t.readOnHand(o)
	t.mayBeFlag = t.mayBeFlag && o.StockColumn == ""
	t.location = h.column(t.locationNames...)
	t.tracker = h.column("variant inventory tracker", "inventory tracker")
	var stock int
	var idErr, nameErr, stockErr, inStockErr error
	t.id, idErr = h.choose("--id-column", o.IDColumn, t.idNames)
	t.name, nameErr = h.choose("--name-column", o.NameColumn, t.nameNames)
	stock, stockErr = h.choose("--stock-column", o.StockColumn, t.stockNames)
	if t.stocks = []int{stock}; stock == absent {
		t.stocks = t.locationColumns
	} else {
		t.locationColumns = nil
	}
	t.inStock, inStockErr = t.chooseInStock(o.InStockColumn)
	switch err := cmp.Or(idErr, nameErr, stockErr, inStockErr); {
	case err != nil:
		return nil, err
	case t.id == absent:
		return nil, fmt.Errorf("no column of ids is among %s: name it with --id-column", h)
	case len(t.stocks) == 0 && !o.OnHand && slices.ContainsFunc(h.names, isOnHand):
		return nil, fmt.Errorf("%s has stock on hand, which includes units already sold or held: export what is available, "+
			"name a column with --stock-column, or give --update-stock --on-hand", h)
	case len(t.stocks) == 0:
		return nil, fmt.Errorf("no column of stock is among %s: %s", h, cmp.Or(t.noStock, "name it with --stock-column"))
	case t.doubt != "" && o.StockColumn == "" && (o.Location == "" || t.locationColumns == nil):
		return nil, fmt.Errorf("%s: name the column of available units with --stock-column", t.doubt)
	case len(t.stocks) > maxLocations:
		return nil, fmt.Errorf("it has columns for more than %d locations: export fewer", maxLocations)
	case slices.Contains(t.stocks, t.id):
		return nil, fmt.Errorf("the column %.40q cannot be both the id and the stock", h.Cell(t.id).Text)
	case o.Location != "" && t.location == absent && t.locationColumns == nil:
		return nil, fmt.Errorf("--location is given, but no column of locations is among %s", h)
	}
	return t, nil
}

// reconsider looks at the first row below a plain table's header, which shows whether it
// is WooCommerce's export with its headers in another language.
func (t *table) reconsider(first sheet.Row, o Options) error {
	if t.title != plainTitle || !hasProductType(first, "grouped", "external") {
		return nil
	}
	// In a language that is not known, it shows by the question before the stock, or by a
	// column of stock that had to be named.
	translated := t.inStock != absent || o.StockColumn != "" || t.stocks[0] > 0 && isQuestion(t.names[t.stocks[0]-1])
	if translated && o.IDColumn == "" && t.names[t.id] == "id" && digits.MatchString(first.Cell(t.id).Text) {
		return fmt.Errorf("it is WooCommerce's export, whose %.40q is not the SKU: name the column of ids with --id-column, among %s", t.Cell(t.id).Text, t.header)
	}
	if t.inStock != absent && (t.has("id") || isQuestion(t.names[t.inStock])) {
		t.layout = wooCommerce(t.header)
	}
	return nil
}

// hasWord returns a test of whether a folded text has any of the words.
func hasWord(words ...string) func(string) bool {
	return func(text string) bool {
		parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" :()", r) })
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
	}
}

// describe says how the file was understood.
func (t *table) describe() string {
	var stocks []string
	for _, column := range t.stocks {
		stocks = append(stocks, fmt.Sprintf("%.40q", t.Cell(column).Text))
	}
	if t.recount != absent {
		stocks[0] = fmt.Sprintf("%.40q, or where that is blank %s", t.Cell(t.recount).Text, stocks[0])
	}
	return fmt.Sprintf("%s, with ids from %.40q and stock from %s", t.title, t.Cell(t.id).Text, strings.Join(stocks, ", "))
}

// isHeaderAgain reports whether a row has the names of the id's and the stock's columns, anywhere.
func (t *table) isHeaderAgain(row sheet.Row) bool {
	has := func(column int) bool {
		return slices.ContainsFunc(row.Cells, func(c sheet.Cell) bool { return strings.EqualFold(c.Text, t.Cell(column).Text) })
	}
	return has(t.id) && has(t.stocks[0])
}

// checkShape catches a row whose values may be under the wrong names.
func (t *table) checkShape(row sheet.Row) error {
	const fix = "put quotes around a value that has the separator in it, and a separator for each blank"
	switch next := slices.Max(t.stocks) + 1; {
	case row.Workbook:
	case len(row.Cells) != len(t.Cells) && !t.mayEndEarly(row):
		return fmt.Errorf("the row has %d values and the header has %d: %s", len(row.Cells), len(t.Cells), fix)
	case t.Cell(next).Text == "" && digits.MatchString(row.Cell(next).Text):
		return fmt.Errorf("%.40q follows the stock under no header, and may be part of it: %s", row.Cell(next).Text, fix)
	}
	return nil
}

// mayEndEarly reports whether a row lacks only columns that were added after it was written.
func (t *table) mayEndEarly(row sheet.Row) bool {
	n := len(row.Cells)
	if t.addedFrom == 0 || n < t.addedFrom || n > len(t.Cells) || n <= max(t.id, t.name, t.inStock, slices.Max(t.stocks)) {
		return false
	}
	// Its length no longer shows whether a stray separator has moved its values. This does.
	_, err := parseInStock(row.Cell(t.inStock))
	return err == nil && row.Cell(t.inStock).Text != ""
}

// checkLengths keeps one product from taking much memory.
func (t *table) checkLengths(row sheet.Row) error {
	for _, column := range slices.Concat([]int{t.id, t.name, t.location, t.inStock, t.recount}, t.stocks, t.variantColumns) {
		if c := row.Cell(column); max(len(c.Text), len(c.Value)) > maxValueBytes {
			return fmt.Errorf("line %d: the value under %.40q is longer than %d KiB: shorten it", row.Line, t.Cell(column).Text, maxValueBytes>>10)
		}
	}
	return nil
}

var namesATotal = hasWord(
	"total", "totals", "subtotal", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合计", "总计", "合計", "總計", "합계",
)

// isTotal reports whether a row has nothing but numbers and a word for their sum.
func isTotal(row sheet.Row) bool {
	labelled := false
	for _, c := range row.Cells {
		switch {
		case strings.Trim(c.Value, "0123456789-.,' \u00a0\u202f") == "":
		case !labelled && len(c.Text) < 40 && namesATotal(fold(c.Text)):
			labelled = true
		default:
			return false
		}
	}
	return labelled
}

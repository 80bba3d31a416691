package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
	"github.com/lockstock/lockstock/pkg/ident"
)

// A tally adds rows up into products. It clones the text that it keeps, which would
// otherwise keep a whole row in memory.
type tally struct {
	Catalog
	table     *table
	options   Options
	survey    survey
	only      string         // the folded location to count, if not all
	locations map[string]int // each folded name's number
	byID      map[string]*entry
	entries   []*entry
	suspects  map[string]bool // ids that a misshapen row may belong to
	promised  map[int]bool    // the columns that notePromised has warned of
}

// An entry is a product whose rows may not all have been read.
type entry struct {
	Product
	variant          string
	rows             []sighting
	tracked, invalid bool
}

type sighting struct{ location, line int }

func newTally(t *table, o Options) *tally {
	return &tally{
		table: t, options: o, survey: newSurvey(t), only: fold(o.Location),
		locations: map[string]int{}, byID: map[string]*entry{}, suspects: map[string]bool{}, promised: map[int]bool{},
	}
}

// add returns an error if the rows below this one cannot be trusted either.
func (t *tally) add(row sheet.Row) error {
	if len(row.Cells) == 1 && row.Cells[0].Text == "```" {
		return nil // the end of a table that was pasted from a chat
	}
	if isTotal(row) {
		t.Warnings.Add(row.Line, "left out as a row of totals; if it is a product, give it a name")
		return nil
	}
	if location := row.Cell(t.table.location).Text; namesATotal(fold(location)) {
		t.Warnings.Add(row.Line, "left out as a subtotal; if %.40q is a location, rename it", location)
		return nil
	}
	if t.table.isHeaderAgain(row) { // where files were joined
		if !slices.Equal(newHeader(row).names, t.table.names) {
			return fmt.Errorf("line %d is another header, with its columns in another order: import each table on its own", row.Line)
		}
		return nil
	}
	if len(t.entries) == 0 {
		if err := t.table.reconsider(row, t.options); err != nil {
			return err
		}
	}
	if err := t.table.checkLengths(row); err != nil {
		return err
	}
	return t.addProductRow(row)
}

func (t *tally) addProductRow(row sheet.Row) error {
	id, idErr := parseID(row.Cell(t.table.id))
	it := item{id: id, name: row.Cell(t.table.name).Text, count: row.Cell(t.table.stocks[0])}
	if t.table.amend != nil {
		t.table.amend(&it, row)
	}
	it.untracked = it.untracked || t.table.tracker != absent && row.Cell(t.table.tracker).Text == ""
	misshapen := t.table.checkShape(row)
	if misshapen != nil { // so any of its values may be the id
		for _, c := range row.Cells {
			if utf8.RuneCountInString(c.Text) <= maxIDLength {
				t.suspects[strings.Clone(c.Text)] = true
			}
		}
		if len(t.suspects) > maxSuspects {
			return fmt.Errorf("too many rows do not fit the header, such as line %d: %w", row.Line, misshapen)
		}
	}
	err := cmp.Or(misshapen, idErr)
	if err == nil && !it.ignored {
		t.survey.add(row)
		err = t.addItem(it, row)
	}
	if err != nil {
		t.Invalid.Add(row.Line, "%v", err)
		t.entry(it, row).invalid = true // the sum of its other rows would be wrong
	}
	return nil
}

func (t *tally) entry(it item, row sheet.Row) *entry {
	e := t.byID[it.id]
	if e == nil {
		e = &entry{Product: Product{ID: strings.Clone(it.id), Line: row.Line}, variant: strings.Clone(it.variant)}
		t.byID[e.ID], t.entries = e, append(t.entries, e)
	}
	return e
}

func (t *tally) addItem(it item, row sheet.Row) error {
	if it.id == "" {
		return errors.New("the id is blank: fill it in, or delete the row")
	}
	if strings.ContainsRune(it.id, utf8.RuneError) {
		return fmt.Errorf("the id %.40q has U+FFFD, which stands for a character that was lost: type it again", it.id)
	}
	if err := ident.Check(it.id, maxIDLength); err != nil {
		return fmt.Errorf("the id %.40q %w: change it", it.id, err)
	}
	e := t.entry(it, row)
	if e.variant != it.variant {
		return fmt.Errorf("the id %q is also another variant's, on line %d: give each its own", e.ID, e.Line)
	}
	if e.Name == "" {
		e.Name = strings.Clone(oneLine(it.name))
	}
	if n := utf8.RuneCountInString(e.Name); n > maxNameLength {
		return fmt.Errorf("the name of %q has %d characters: shorten it to %d", e.ID, n, maxNameLength)
	}
	if row.Workbook && e.Line == row.Line && mayBeRounded(e.ID) {
		t.Warnings.Add(row.Line, "check the end of the id %q: a spreadsheet keeps only %d digits of a number", e.ID, spreadsheetDigits)
	}
	for _, column := range t.table.stocks {
		location := row.Cell(t.table.location)
		if t.table.locationColumns != nil {
			if row.Cell(column).Value == "" && len(t.entries) > 1 { // the first product has made the locations known
				continue
			}
			location = t.table.Cell(column)
		}
		if err := t.addCount(e, it, row, fold(location.Text), t.table.count(row, column)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) addCount(e *entry, it item, row sheet.Row, location string, c sheet.Cell) error {
	number, known := t.locations[location]
	if !known {
		number = len(t.locations)
		t.locations[strings.Clone(location)] = number
	}
	if t.only != "" && location != t.only {
		return nil
	}
	if i := slices.IndexFunc(e.rows, func(s sighting) bool { return s.location == number }); i >= 0 {
		return fmt.Errorf("the id %q is also on line %d, and not at another location: keep one row, or give each its own id", e.ID, e.rows[i].line)
	}
	if blank, ok := t.locations[""]; ok && len(e.rows) > 0 && (number == blank || e.rows[0].location == blank) {
		return fmt.Errorf("%q has a row with no location beside one with (line %d), and may be counted twice: name it, or delete the subtotal", e.ID, e.rows[0].line)
	}
	if len(e.rows) == maxLocations {
		return fmt.Errorf("%q is at more than %d locations: pick one with --location", e.ID, maxLocations)
	}
	e.rows = append(e.rows, sighting{number, row.Line})
	if it.untracked || c.Value == "" || strings.EqualFold(c.Text, "not stocked") {
		return nil
	}
	t.notePromised(row)
	n, err := parseCount(c, t.options.Thousands)
	inStock, inStockErr := parseInStock(row.Cell(t.table.inStock))
	switch {
	case row.Workbook && t.options.Thousands == "." && strings.Count(c.Value, ".") == 1: // a workbook stores decimals so in every language
		return fmt.Errorf("the stock of %q, %.40q, may be a fraction: store it as a whole number, and not as text", e.ID, c.Value)
	case err != nil:
		return fmt.Errorf("the stock of %q, %.40q, %w", e.ID, c.Value, err)
	case n > 0 && inStockErr != nil:
		return fmt.Errorf("%q is counted, but %w", e.ID, inStockErr)
	case n > 0 && !inStock:
		t.Warnings.Add(row.Line, "%q is marked out of stock, so these %d units count as 0", e.ID, n)
		n = 0
	case n < 0: // they are owed to buyers, so other locations' units must cover them
		t.Warnings.Add(row.Line, "%q has the negative count %d; its stock will not be below 0", e.ID, n)
	case e.Stock+n > maxStock:
		return fmt.Errorf("the stock of %q adds up to more than the limit of %d", e.ID, int64(maxStock))
	}
	e.Stock, e.tracked = e.Stock+n, true
	return nil
}

func (t *tally) finish() (*Catalog, error) {
	if len(t.entries) == 0 {
		return nil, fmt.Errorf("it has no products below the header on line %d", t.table.Line)
	}
	if _, ok := t.locations[t.only]; t.only != "" && !ok {
		names := slices.Sorted(maps.Keys(t.locations))
		return nil, fmt.Errorf("--location %q is not among %.40q", t.only, names[:min(len(names), maxNotes)])
	}
	if err := t.survey.check(t.options); err != nil {
		return nil, err
	}
	c := t.Catalog
	c.Layout, c.Products = t.table.describe(), make([]Product, 0, len(t.entries))
	for _, e := range t.entries {
		switch {
		case e.invalid, t.suspects[e.ID]:
		case !e.tracked:
			c.Untracked++
		default:
			e.Name, e.Stock = cmp.Or(e.Name, e.ID), max(e.Stock, 0)
			c.Products = append(c.Products, e.Product)
		}
	}
	if t.table.mayBeFlag && len(c.Products) > 0 && !slices.ContainsFunc(c.Products, func(p Product) bool { return p.Stock > 1 }) {
		return nil, errors.New(`the column "available" has only 0 and 1, and may mean no and yes: name the column of units with --stock-column`)
	}
	return &c, nil
}

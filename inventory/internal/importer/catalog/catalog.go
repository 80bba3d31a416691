// Package catalog turns a shop's export into products and their stock.
// Where a file could mean two things it does not guess. Its messages name an option
// by its flag, and quote whatever came from the file.
package catalog

import (
	"errors"
	"fmt"
	"io"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

const (
	maxNotes        = 100
	maxColumnsShown = 30
	maxLocations    = 1000    // of one product
	maxValueBytes   = 8 << 10 // in a column that is read
	maxSuspects     = 1_000_000
)

// Options say how to read a file. All may be empty.
type Options struct {
	IDColumn, NameColumn, StockColumn string
	InStockColumn                     string // that marks products as out of stock, or "none"
	Location                          string // the only one to count
	Thousands                         string // "," or "."
	Encoding, Sheet                   string
	OnHand                            bool // read the units on hand, if the file has them
}

// A Product is within the service's limits.
type Product struct {
	ID, Name string
	Stock    int64
	Line     int // of its first row
}

// A Catalog is what a file holds.
type Catalog struct {
	Layout   string    // how the file was understood
	Products []Product // in the file's order, without any that has an invalid row

	Untracked         int // products with no count
	Warnings, Invalid Notes
}

// Notes count remarks on a file's lines, and keep the first few.
type Notes struct {
	Count int
	First []string
}

// Add notes something about a line.
func (n *Notes) Add(line int, format string, args ...any) {
	if n.Count++; n.Count <= maxNotes {
		n.First = append(n.First, fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...))
	}
}

// Read returns an error if the file as a whole cannot be understood. What is wrong
// with single rows is in the catalog.
func Read(r io.Reader, o Options) (*Catalog, error) {
	if o.Thousands != "" && notations[o.Thousands] == nil {
		return nil, fmt.Errorf(`--thousands %q is not "," or "."`, o.Thousands)
	}
	isHeader := func(row sheet.Row) bool {
		_, err := newTable(row, o)
		return err == nil
	}
	var (
		products *tally
		noHeader = errors.New("it is empty")
		widest   int
		preamble int
	)
	err := sheet.Read(r, sheet.Options{Encoding: o.Encoding, Sheet: o.Sheet, IsHeader: isHeader}, func(row sheet.Row) error {
		if products != nil {
			return products.add(row)
		}
		t, err := newTable(row, o)
		if err == nil {
			products = newTally(t, o)
			return nil
		}
		if n := words(row); n > widest { // the likeliest to have been meant as the header
			widest, noHeader = n, fmt.Errorf("line %d: %w", row.Line, err)
		}
		if preamble++; preamble > sheet.MaxPreamble {
			return noHeader
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case products == nil:
		return nil, noHeader
	}
	return products.finish()
}

// words is one more than the number of a row's cells that have text, and not a number.
func words(row sheet.Row) int {
	n := 1
	for _, c := range row.Cells {
		if c.Text != "" && !quantity.MatchString(c.Text) {
			n++
		}
	}
	return n
}

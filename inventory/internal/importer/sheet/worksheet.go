package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A storedRow leaves out its empty cells. Rows and cells that do not say where they are
// come next after the one before.
type storedRow struct {
	Line  int          `xml:"r,attr"`
	Cells []storedCell `xml:"c"`
}

type storedCell struct {
	Name   string   `xml:"r,attr"` // such as "B7"
	Style  int      `xml:"s,attr"`
	Type   string   `xml:"t,attr"`
	Value  string   `xml:"v"`
	Inline richText `xml:"is"`
}

func (b *workbook) readSheet(s worksheet, visit func(Row) error) error {
	var line int
	var visitErr error
	err := b.archive.walk(b.links.part(b.links.byID[s.Link]), maxBytes, handlers{
		"sheetData/row": decoded(func(stored storedRow) error {
			next := cmp.Or(stored.Line, line+1)
			if next <= line || next > excelize.TotalRows {
				return fmt.Errorf("the next row has the number %d, which is out of order or beyond %d", next, excelize.TotalRows)
			}
			cells, err := b.expand(stored.Cells)
			if err != nil {
				return err
			}
			if line = next; cells != nil {
				visitErr = visit(Row{Line: line, Cells: cells, Workbook: true})
			}
			return visitErr
		}),
	})
	if err == nil || visitErr != nil {
		return visitErr
	}
	return fmt.Errorf("on the sheet %.40q, after line %d: %w: %s", s.Name, line, err, saveAsCSV)
}

// expand returns a row's cells up to its last value. A few stored bytes can name the last
// column or a long shared text, so it is what they expand to that is limited.
func (b *workbook) expand(stored []storedCell) (cells []Cell, _ error) {
	var column, size int
	for _, s := range stored {
		next := column + 1
		if s.Name != "" {
			next, _, _ = excelize.CellNameToCoordinates(s.Name) // -1 if it is no cell's name
		}
		if next <= column || next > maxColumns {
			return nil, fmt.Errorf("a cell of the next row is out of order, or beyond the limit of %d columns", maxColumns)
		}
		column = next
		text, value, err := b.resolve(s)
		if err != nil {
			return nil, err
		}
		if size += max(len(text), len(value)); size > maxRowBytes {
			return nil, errLongElement
		}
		if value != "" {
			cells = slices.Grow(cells, column-len(cells))[:column]
			cells[column-1] = newCell(text, value)
		}
	}
	b.cells, b.textBytes = b.cells+len(cells), b.textBytes+size
	switch {
	case b.cells > maxCells:
		return nil, fmt.Errorf("the workbook has more than %d cells, with the blanks before each row's last value", maxCells)
	case b.textBytes > maxBytes:
		return nil, fmt.Errorf("the cells hold more than %d MiB of text", maxBytes>>20)
	}
	return cells, nil
}

// resolve returns a cell as it is shown and as it is stored. Both matter, since a format
// can hide a count's fraction, or hold an id's zeros.
func (b *workbook) resolve(c storedCell) (text, value string, err error) {
	if c.Type == "inlineStr" {
		c.Value = cmp.Or(c.Inline.String(), c.Value)
	}
	switch {
	case c.Value == "", c.Type == "str", c.Type == "e": // a formula's text, or its error
		return c.Value, c.Value, nil
	case c.Type == "b" && c.Value == "0":
		return "FALSE", c.Value, nil
	case c.Type == "b":
		return "TRUE", c.Value, nil
	case c.Type == "d":
		day, _, _ := strings.Cut(c.Value, "T")
		return day, c.Value, nil
	}
	f, err := b.formats.of(c.Style)
	if err != nil {
		return "", "", err
	}
	switch c.Type {
	case "s":
		value, err = b.texts.at(c.Value)
		return f.showText(value), value, err
	case "inlineStr":
		return f.showText(c.Value), c.Value, nil
	}
	text, err = b.formats.showNumber(f, c.Value)
	return text, c.Value, err
}

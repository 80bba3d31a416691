// Package sheet reads the rows of a table, from separated text or an xlsx workbook.
// Its errors name an option by its flag.
package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxPreamble is how many rows may come before the header.
const MaxPreamble = 50

// The limits of any file.
const (
	maxRows     = 1_000_000
	maxColumns  = 16_384 // as in Excel
	maxRowBytes = 1 << 20
	maxBytes    = 512 << 20 // of text, or of a workbook once unpacked
)

// The limits of a workbook.
const (
	maxWorkbookBytes = 64 << 20
	maxParts         = 100_000
	maxPartBytes     = 32 << 20 // of the styles, and of the list of sheets
	maxLinksBytes    = 1 << 20
	maxSheets        = 1000
	maxCells         = 30_000_000
	maxTexts         = 2_500_000
	maxStyles        = 100_000 // Excel stops near 65,000
	maxFormats       = 1000    // and near 250
	maxFormatLength  = 255     // as in Excel
)

// A Cell is a value, with no space around it.
type Cell struct {
	Text  string // as it is shown
	Value string // as it is stored, which differs for a workbook's formatted numbers
}

// A Row has at least one cell that is not empty.
type Row struct {
	Line  int // where it begins, from 1
	Cells []Cell

	// Workbook rows end at their last value, and their cells cannot have slipped
	// into the next column.
	Workbook bool
}

// Cell returns an empty cell for a column that the row does not have.
func (r Row) Cell(column int) Cell {
	if column < 0 || column >= len(r.Cells) {
		return Cell{}
	}
	return r.Cells[column]
}

func (r Row) empty() bool {
	return !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Value != "" })
}

// Options say how to read a file.
type Options struct {
	Encoding string // of text with no byte-order mark; the default is UTF-8
	Sheet    string // of a workbook; the default is the only one with a header

	// IsHeader tells which separator splits text into the right columns, and which
	// sheet has the table.
	IsHeader func(Row) bool
}

// findsHeader reports whether one of the first rows that read visits is a header.
func (o Options) findsHeader(read func(visit func(Row) error) error) (found bool, _ error) {
	rows, enough := 0, errors.New("enough rows")
	err := read(func(row Row) error {
		if !row.empty() {
			rows, found = rows+1, o.IsHeader(row)
		}
		if found || rows > MaxPreamble {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return found, nil
	}
	return false, err
}

// Read calls visit with each row, until either meets an error. The content, and not
// a file's name, says what kind it is.
func Read(r io.Reader, o Options, visit func(Row) error) error {
	rows := 0
	each := func(row Row) error {
		if rows++; rows > maxRows {
			return fmt.Errorf("it has more than %d rows: split it", maxRows)
		}
		if row.empty() {
			return nil
		}
		return visit(row)
	}
	in := bufio.NewReader(r)
	magic, err := in.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.Equal(magic, []byte("PK\x03\x04")):
		return readWorkbook(in, o, each)
	case bytes.Equal(magic, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("it is an old .xls workbook, or has a password: save it as .xlsx or CSV, with no password")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return errors.New("it is compressed: unpack it with gunzip")
	}
	return readText(in, o, each)
}

// CheckSize refuses a file that [Read] would refuse only after reading most of it.
func CheckSize(size int64) error {
	if size > maxBytes {
		return fmt.Errorf("it is larger than %d MiB: split it", maxBytes>>20)
	}
	return nil
}

func newCell(text, value string) Cell {
	return Cell{Text: strings.TrimSpace(text), Value: strings.TrimSpace(value)}
}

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

const (
	// MaxPreamble is how many rows may come before the header.
	MaxPreamble = 50

	maxRows          = 1_000_000
	maxRowBytes      = 1 << 20
	maxBytes         = 512 << 20 // of text, or of a workbook once unpacked
	maxWorkbookBytes = 64 << 20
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
func (o Options) findsHeader(read func(visit func(Row) error) error) (found bool) {
	rows := 0
	_ = read(func(row Row) error { // a real error comes again when the file is read in earnest
		if !row.empty() {
			rows, found = rows+1, o.IsHeader(row)
		}
		if found || rows > MaxPreamble {
			return io.EOF
		}
		return nil
	})
	return found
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

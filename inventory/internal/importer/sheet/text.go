package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const headBytes = 64 << 10

func readText(in *bufio.Reader, o Options, visit func(Row) error) error {
	r, encoding, err := decode(in, o.Encoding)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(r, headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r = text
	if bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) { // Excel's "Macintosh CSV"
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		r = returnsAsNewlines{text}
	}
	return split(r, separator(head, o), func(row Row) error {
		for _, c := range row.Cells {
			// UTF-16 read as bytes has NULs.
			if !utf8.ValidString(c.Text) || row.Line == 1 && strings.ContainsRune(c.Text, 0) {
				return fmt.Errorf("line %d: %.60q is not valid %s: give the file's --encoding, such as windows-1252, gbk or utf-16",
					row.Line, c.Text, strings.ToUpper(encoding))
			}
		}
		return visit(row)
	})
}

// returnsAsNewlines works on bytes, so that those which are not UTF-8 stay so.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}

// separator returns the one that finds a header or, so that the error can show the
// columns, the most common one.
func separator(head []byte, o Options) rune {
	common := ','
	for _, sep := range ",\t;|" {
		// An error that is not the separator's fault comes again when the file is read in earnest.
		if found, _ := o.findsHeader(func(visit func(Row) error) error { return split(bytes.NewReader(head), sep, visit) }); found {
			return sep
		}
		if bytes.Count(head, []byte(string(sep))) > bytes.Count(head, []byte(string(common))) {
			common = sep
		}
	}
	return common
}

// split is strict about quotes, since a stray one would swallow the rows after it.
func split(r io.Reader, separator rune, visit func(Row) error) error {
	limited := &io.LimitedReader{R: r}
	records := csv.NewReader(limited)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	for line := 0; ; {
		limited.N = maxRowBytes
		fields, err := records.Read()
		if limited.N == 0 {
			return fmt.Errorf("the row after line %d is longer than %d MiB: look for a quote that is not closed", line, maxRowBytes>>20)
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf(`line %d: a quote is stray or not closed: put the whole value in quotes and double those inside, as in "12"" pan"`, bad.StartLine)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, CheckSize(records.InputOffset())); err != nil {
			return err
		}
		if line, _ = records.FieldPos(0); len(fields) > maxColumns {
			return fmt.Errorf("line %d has more than %d columns: export only those that are needed", line, maxColumns)
		}
		row := Row{Line: line, Cells: make([]Cell, len(fields))}
		for i, field := range fields {
			row.Cells[i] = newCell(field, field)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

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

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const headBytes = 64 << 10

func readText(r io.Reader, o Options, visit func(Row) error) error {
	encoding, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8"))
	if err != nil {
		return fmt.Errorf("--encoding %q is not known: try utf-8, utf-16, windows-1252, gbk, big5, shift_jis or euc-kr", o.Encoding)
	}
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(encoding.NewDecoder())), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r = text
	if bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) { // Excel's "Macintosh CSV"
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		r = transform.NewReader(text, runes.Map(returnToNewline))
	}
	return split(r, separator(head, o), func(row Row) error {
		for _, c := range row.Cells {
			// A decoder puts U+FFFD for what it cannot read. UTF-16 read as bytes has NULs.
			if strings.ContainsRune(c.Text, utf8.RuneError) || row.Line == 1 && strings.ContainsRune(c.Text, 0) {
				return fmt.Errorf("line %d: %.60q is not valid %s: give the file's --encoding, such as windows-1252, gbk or utf-16",
					row.Line, c.Text, cmp.Or(o.Encoding, "UTF-8"))
			}
		}
		return visit(row)
	})
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// separator returns the one that finds a header or, so that the error can show the
// columns, the most common one.
func separator(head []byte, o Options) rune {
	common := ','
	for _, sep := range ",\t;|" {
		if o.findsHeader(func(visit func(Row) error) error { return split(bytes.NewReader(head), sep, visit) }) {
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
	budget := &io.LimitedReader{R: r}
	records := csv.NewReader(budget)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	for line := 0; ; {
		budget.N = maxRowBytes
		fields, err := records.Read()
		if budget.N == 0 {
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
		line, _ = records.FieldPos(0)
		row := Row{Line: line, Cells: make([]Cell, len(fields))}
		for i, field := range fields {
			row.Cells[i] = newCell(field, field)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

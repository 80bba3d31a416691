package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"
)

func readWorkbook(r io.Reader, o Options, visit func(Row) error) error {
	packed, err := io.ReadAll(io.LimitReader(r, maxWorkbookBytes+1))
	if err != nil {
		return err
	}
	if len(packed) > maxWorkbookBytes {
		return fmt.Errorf("the workbook is larger than %d MiB: save it as CSV", maxWorkbookBytes>>20)
	}
	// Parts above UnzipXMLSizeLimit are streamed from temporary files.
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: 8 << 20})
	if err != nil {
		return fmt.Errorf("it is not an xlsx workbook of at most %d MiB unpacked (%q): save it again, or as CSV", maxBytes>>20, err.Error())
	}
	defer book.Close()
	name, err := chooseSheet(book, o)
	if err != nil {
		return err
	}
	return readSheet(book, name, visit)
}

func chooseSheet(book *excelize.File, o Options) (string, error) {
	all := book.GetSheetList()
	switch {
	case len(all) == 0:
		return "", errors.New("it is an archive, but not an xlsx workbook: unpack it, or save it as xlsx or CSV")
	case slices.Contains(all, o.Sheet):
		return o.Sheet, nil
	case o.Sheet != "":
		return "", fmt.Errorf("--sheet %q is not among %.40q", o.Sheet, all)
	}
	tables := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		visible, _ := book.GetSheetVisible(name)
		return !visible || !o.findsHeader(func(visit func(Row) error) error { return readSheet(book, name, visit) })
	})
	switch len(tables) {
	case 0:
		return book.GetSheetName(book.GetActiveSheetIndex()), nil // for the error to show its columns
	case 1:
		return tables[0], nil
	}
	return "", fmt.Errorf("it has tables on the sheets %.40q: pick one with --sheet", tables)
}

// readSheet goes through a sheet twice in step, as excelize gives a cell's text or
// its value but not both. A format can hide a count's fraction, or hold an id's zeros.
func readSheet(book *excelize.File, name string, visit func(Row) error) error {
	shown, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer shown.Close()
	stored, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer stored.Close()

	for line := 1; shown.Next() && stored.Next(); line++ {
		texts, textErr := shown.Columns()
		values, valueErr := stored.Columns(excelize.Options{RawCellValue: true})
		if err := errors.Join(textErr, valueErr); err != nil {
			return fmt.Errorf("line %d is damaged (%q): save the workbook again", line, err.Error())
		}
		if len(values) == 0 {
			continue
		}
		row := Row{Line: line, Cells: make([]Cell, len(values)), Workbook: true}
		texts = append(texts, make([]string, max(len(values)-len(texts), 0))...)
		for i, value := range values {
			row.Cells[i] = newCell(texts[i], value)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return errors.Join(shown.Error(), stored.Error())
}

package catalog_test

import (
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/lockstock/lockstock/tests/must"
)

// A formatted value is shown in a number format.
type formatted struct {
	value  any
	format string
}

func workbook(sheets []string, rows ...[]any) string {
	book := excelize.NewFile()
	must.Get(0, book.SetCellValue("Sheet1", "A1", "A sheet of notes, which is no table"))
	for _, name := range sheets {
		must.Get(book.NewSheet(name))
		for r, row := range rows {
			for c, value := range row {
				cell := must.Get(excelize.CoordinatesToCellName(c+1, r+1))
				if f, ok := value.(formatted); ok {
					value = f.value
					must.Get(0, book.SetCellStyle(name, cell, cell, must.Get(book.NewStyle(&excelize.Style{CustomNumFmt: &f.format}))))
				}
				must.Get(0, book.SetCellValue(name, cell, value))
			}
		}
	}
	return must.Get(book.WriteToBuffer()).String()
}

func TestAWorkbooksFormatsHideNothing(t *testing.T) {
	header := []any{"SKU", "Qty"}
	two := workbook([]string{"May", "June"}, header, []any{"a", 1})
	for _, r := range []reading{
		{"formats", workbook([]string{"Stock"}, []any{"Stock in May"}, nil, header,
			[]any{formatted{72, "00000"}, formatted{1200, "#,##0"}},
			[]any{formatted{123456789012, "0.00E+00"}, 3},
			[]any{4006381333931, formatted{0, `0;-0;"-"`}},
			[]any{"0099"},
			[]any{"rope", formatted{2.5, "0"}},
			[]any{"date", formatted{46000, "d-mmm"}},
			[]any{formatted{46000, "d-mmm"}, 1},
		), options{}, want("00072|00072|1200", "123456789012|123456789012|3", "4006381333931|4006381333931|0", "untracked 1",
			`invalid: line 8: the stock of "rope", "2.5", is a fraction`, "invalid: a date", `invalid: stored as "46000"`)},
		{"a decimal point", workbook([]string{"Stock"}, header, []any{"a", 1.234}), options{Thousands: "."}, want("invalid: may be a fraction")},
		{"a truth value", workbook([]string{"Stock"}, header, []any{"a", true}), options{}, want(`invalid: shown as "TRUE"`)},
		{"two sheets", two, options{}, want("error: --sheet")},
		{"one of them", two, options{Sheet: "June"}, want("a|a|1")},
		{"cut short", two[:len(two)/2], options{}, want("error: not an xlsx workbook")},
	} {
		r.check(t)
	}
}

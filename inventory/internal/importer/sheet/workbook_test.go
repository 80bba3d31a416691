package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/lockstock/lockstock/tests/must"
)

func readAll(file []byte) (rows []Row, err error) {
	err = Read(bytes.NewReader(file), Options{IsHeader: func(Row) bool { return true }}, func(row Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func TestCellsReadAsExcelizeReadsThem(t *testing.T) {
	styles := []*excelize.Style{{}, {Font: &excelize.Font{Bold: true}}}
	for id := range 60 {
		styles = append(styles, &excelize.Style{NumFmt: id})
	}
	for _, code := range []string{"00000", `0" kg"`, `#,##0;[Red]-#,##0;"none"`, "yyyy-mm-dd", `"No. "@`, `0;0;0;@" each"`} {
		styles = append(styles, &excelize.Style{CustomNumFmt: &code})
	}
	values := []any{0, 42, -7, 2.5, 46000, 123456789012, 4006381333931, 1e20, "0042", "a_x000D_b", "_x005F_x0041_", "<茶&>", true, false}
	book := excelize.NewFile()
	for i, style := range styles {
		first := fmt.Sprint("B", 2*i+1) // so that rows and columns have gaps
		must.Get(0, book.SetSheetRow("Sheet1", first, &values))
		must.Get(0, book.SetCellStyle("Sheet1", first, fmt.Sprint("Z", 2*i+1), must.Get(book.NewStyle(style))))
	}
	file := must.Get(book.WriteToBuffer()).Bytes()
	book = must.Get(excelize.OpenReader(bytes.NewReader(file)))
	texts, stored := must.Get(book.GetRows("Sheet1")), must.Get(book.GetRows("Sheet1", excelize.Options{RawCellValue: true}))

	rows := must.Get(readAll(file))
	if len(rows) != len(styles) {
		t.Fatalf("got %d rows, want %d", len(rows), len(styles))
	}
	for _, row := range rows {
		for i, value := range stored[row.Line-1] {
			must.Equal(t, fmt.Sprintf("line %d, column %d", row.Line, i+1), row.Cell(i), newCell(texts[row.Line-1][i], value))
		}
	}
}

// handMade spells its parts as programs other than Excel do.
func handMade(texts, rows string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		`_rels\.rels`:             `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="/book.xml"/></Relationships>`,
		"_rels/book.xml.rels":     `<Relationships><Relationship Id="b" Target="data/Table.xml"/><Relationship Id="c" Type="x/sharedStrings" Target="/texts.xml"/></Relationships>`,
		"book.xml":                `<x:workbook xmlns:x="x" xmlns:r="r"><x:sheets><x:sheet name="Stock" r:id="b"/></x:sheets></x:workbook>`,
		"texts.xml":               "<sst>" + texts + "</sst>",
		"data/table.xml":          `<?xml version="1.0" encoding="ISO-8859-1"?><worksheet><sheetData>` + rows + "</sheetData></worksheet>",
		"xl/media/not-needed.xml": "<",
	} {
		must.Get(io.WriteString(must.Get(archive.Create(name)), content))
	}
	must.Get(0, archive.Close())
	return file.Bytes()
}

func TestAWorkbookOfAnotherProgramIsRead(t *testing.T) {
	const texts = `<si/><si><r><t>Tea</t></r><r><rPr><b/></rPr><t>pot</t></r><rPh><t>how it sounds</t></rPh></si>`
	const row = `<row/><row><c t="s"><v>1</v></c><c t="s"><v>0</v></c><c t="inlineStr"><is><t>caf` + "\xe9" + `</t></is></c>` +
		`<c><f>1+2</f><v>3</v></c><c t="str"><f>A1</f><v>007</v></c><c t="e"><v>#N/A</v></c><c t="d"><v>2026-03-01T00:00:00</v></c><c><f>1+2</f></c></row>`
	want := []Cell{{"Teapot", "Teapot"}, {}, {"café", "café"}, {"3", "3"}, {"007", "007"}, {"#N/A", "#N/A"}, {"2026-03-01", "2026-03-01T00:00:00"}}
	descriptions := strings.Repeat("<si><t>"+strings.Repeat("x", 1<<16)+"</t></si>", textsInMemory>>16)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for name, texts := range map[string]string{"texts in memory": texts, "texts in a file": texts + descriptions} {
		rows, err := readAll(handMade(texts, row))
		if err != nil || len(rows) != 1 || rows[0].Line != 2 || !slices.Equal(rows[0].Cells, want) {
			t.Errorf("%s: got %v and %v, want %v on line 2", name, rows, err, want)
		}
	}
	must.Empty(t, "files left behind", must.Get(os.ReadDir(temporary)))
}

func TestADamagedSheetIsNotTakenToEndAtTheDamage(t *testing.T) {
	const good = `<row r="1"><c><v>1</v></c></row>`
	for bad, want := range map[string]string{
		`<row><c><v>2</v></row>`:           "after line 1: the workbook is damaged",
		`<row><c t="s"><v>5</v></c></row>`: "no text number 5",
		good:                               "the next row has the number 1",
		`<row><c r="B2"><v>1</v></c><c r="A2"><v>1</v></c></row>`: "out of order",
	} {
		_, err := readAll(handMade("", good+bad))
		must.Fail(t, bad, err, want)
	}
}

func TestTooManyTextsAreRefusedBeforeTheyAreParsed(t *testing.T) {
	_, err := readAll(handMade("</damage>"+strings.Repeat("<si/>", maxTexts+maxTexts/100), ""))
	must.Is(t, err, errManyTexts)
}

// Each workbook starts at a limit, since reaching it takes long under the race detector.
func TestAWorkbooksTotalsAreLimited(t *testing.T) {
	file := handMade("<si><t>a</t></si>", `<row><c t="s"><v>0</v></c></row>`)
	for want, book := range map[string]*workbook{
		"more than 2500000 different texts": {texts: sharedTexts{bounds: make([]int64, maxTexts)}},
		"more than 30000000 cells":          {cells: maxCells},
		"more than 512 MiB of text":         {textBytes: maxBytes},
	} {
		book.formats = newFormats()
		err := book.open(bytes.NewReader(file))
		if err == nil {
			err = book.readSheet(book.sheets[0], func(Row) error { return nil })
		}
		must.Fail(t, "reading", err, want)
	}
}

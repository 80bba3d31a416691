package importing

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

const mib = 1 << 20

// A run is a text in which a unit comes n times. A # in the unit counts from 1.
type run struct {
	before, unit string
	n            int
	after        string
}

func (r run) write(w io.Writer, times int) {
	out := bufio.NewWriterSize(w, mib)
	must.Get(out.WriteString(r.before))
	head, tail, numbered := strings.Cut(r.unit, "#")
	for i := range r.n * times {
		if must.Get(out.WriteString(head)); numbered {
			must.Get(fmt.Fprint(out, i+1, tail))
		}
	}
	must.Get(out.WriteString(r.after))
	must.Get(0, out.Flush())
}

const (
	rootLinks = "_rels/.rels"
	bookLinks = "xl/_rels/workbook.xml.rels"
	index     = "xl/workbook.xml"
	styles    = "xl/styles.xml"
	texts     = "xl/sharedStrings.xml"
	sheet     = "xl/worksheets/sheet1.xml"
	theme     = "xl/theme/theme1.xml"

	mainSpace = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	linkSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	listed    = `<sheet name="Stock" sheetId="1" r:id="s"/>`
	twoRows   = `<row><c t="str"><v>id</v></c><c t="str"><v>stock</v></c></row><row><c t="str"><v>pot</v></c><c><v>4</v></c></row>`
)

// frames are the parts of a small workbook, each split where more can go in.
var frames = map[string][2]string{
	rootLinks: {`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="w" Type="` + linkSpace + `/officeDocument" Target="` + index + `"/>`, "</Relationships>"},
	bookLinks: {`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="s" Type="` + linkSpace + `/worksheet" Target="worksheets/sheet1.xml"/>`, "</Relationships>"},
	index:     {"<workbook" + mainSpace + ` xmlns:r="` + linkSpace + `"><sheets>` + listed, "</sheets></workbook>"},
	styles:    {"<styleSheet" + mainSpace + ">", "</styleSheet>"},
	texts:     {"<sst" + mainSpace + ">", "</sst>"},
	sheet:     {"<worksheet" + mainSpace + "><sheetData>" + twoRows, "</sheetData></worksheet>"},
	theme:     {`<theme xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">`, "</theme>"},
}

// A swollen file is a CSV file, or a small workbook with runs added to its parts.
type swollen struct {
	name, refusal string
	csv           run
	parts         parts
	moreParts     int
	understated   bool // the archive says that the sheet ends after its second row
}

type parts = map[string]run

func (s swollen) save(tb testing.TB, times int) string {
	var file bytes.Buffer
	if s.csv.n > 0 {
		s.csv.write(&file, times)
	} else {
		s.pack(&file, times)
	}
	if s.understated { // the size lies 22 bytes before the name in the archive's directory
		size := file.Bytes()[bytes.LastIndex(file.Bytes(), []byte(sheet))-22:]
		binary.LittleEndian.PutUint32(size, uint32(len(frames[sheet][0])))
	}
	return must.Write(tb, "stock", file.String())
}

func (s swollen) pack(w io.Writer, times int) {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for name, frame := range frames {
		more := s.parts[name]
		more.before, more.after = frame[0]+more.before, more.after+frame[1]
		more.write(must.Get(archive.Create(name)), times)
	}
	for i := range s.moreParts * times {
		must.Get(archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("%x", i)}))
	}
	must.Get(0, archive.Close())
}

var (
	longText = run{before: "<si><t>" + strings.Repeat("x", 900<<10) + "</t></si>"}

	oversized = []swollen{
		{name: "styles", refusal: `"xl/styles.xml" is larger than 32 MiB`, parts: parts{styles: {"<cellXfs>", `<xf numFmtId="0" fontId="0"/>`, 40 * mib / 29, "</cellXfs>"}}},
		{name: "many styles", refusal: "more than 100000 styles", parts: parts{styles: {"<cellXfs>", "<xf/>", 100_001, "</cellXfs>"}}},
		{name: "nested styles", refusal: "longer than 1 MiB", parts: parts{styles: {"", "<a>", mib / 2, ""}}},
		{name: "long format", refusal: "format is longer than 255 characters", parts: parts{
			styles: {`<numFmts><numFmt numFmtId="164" formatCode="`, "0", 5000, `"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs>`},
			sheet:  {before: `<row><c s="1"><v>1</v></c></row>`},
		}},
		{name: "many formats", refusal: "more than 1000 number formats", parts: parts{
			styles: {"<cellXfs><xf/>", `<xf numFmtId="#"/>`, 1001, "</cellXfs>"},
			sheet:  {"<row>", `<c s="#"><v>1</v></c>`, 1001, "</row>"},
		}},
		{name: "many sheets", refusal: "more than 1000 sheets", parts: parts{index: {"", listed, 1000, ""}}},
		{name: "links", refusal: "larger than 1 MiB", parts: parts{bookLinks: {"", `<Relationship Id="#"/>`, 100_000, ""}}},
		{name: "many parts", refusal: "more than 100000 parts", moreParts: 100_000},
		{name: "shared text", refusal: "longer than 1 MiB", parts: parts{texts: {"<si><t>", "xxxxxxxx", mib / 4, "</t></si>"}}},
		{name: "shared text repeated", refusal: "longer than 1 MiB", parts: parts{texts: longText, sheet: {"<row>", `<c t="s"><v>0</v></c>`, 100, "</row>"}}},
		{name: "cell", refusal: "after line 2: a row, a text or another element is longer than 1 MiB", parts: parts{sheet: {`<row><c t="str"><v>`, "xxxxxxxx", mib / 4, "</v></c></row>"}}},
		{name: "row", refusal: "longer than 1 MiB", parts: parts{sheet: {"<row>", "<c><v>1</v></c>", 100_000, "</row>"}}},
		{name: "attributes", refusal: "longer than 1 MiB", parts: parts{sheet: {"<row", ` a=""`, mib / 2, "/>"}}},
		{name: "row number", refusal: "beyond 1048576", parts: parts{sheet: {`<row r="200000`, "0", 1, `"/>`}}},
		{name: "column number", refusal: "16384 columns", parts: parts{sheet: {`<row><c r="`, "Z", 3, `3"><v>1</v></c></row>`}}},
		{name: "understated size", refusal: "is damaged", understated: true, parts: parts{sheet: {"", "<row><c><v>#</v></c><c><v>1</v></c></row>", 100_000, ""}}},
		{name: "CSV cell", refusal: "longer than 1 MiB", csv: run{"id,stock\n", "xxxxxxxx", mib / 4, ",1\n"}},
		{name: "CSV row", refusal: "more than 16384 columns", csv: run{"id,stock\na", ",", 100_000, "\n"}},
		{name: "CSV names", refusal: "longer than 8 KiB", csv: run{"id,name,stock\n", "#," + strings.Repeat("x", mib/2) + ",1\n", 10, ""}},
	}

	// These take too long to make or to refuse under the race detector, so only the benchmark
	// has them. Package sheet tests their limits.
	slowToRefuse = []swollen{
		{name: "many texts", refusal: "different texts", parts: parts{texts: {"", "<si><t>x</t></si>", 2_600_000, ""}}},
		{name: "last column", refusal: "more than 30000000 cells", parts: parts{sheet: {"", `<row><c><v>#</v></c><c r="XFD1" t="str"><v>x</v></c></row>`, 2000, ""}}},
		{name: "shared text in every row", refusal: "512 MiB of text", parts: parts{texts: longText, sheet: {"", `<row><c><v>#</v></c><c/><c t="s"><v>0</v></c></row>`, 600, ""}}},
		{name: "empty rows", refusal: "beyond 1048576", parts: parts{sheet: {"", "<row/>", 1_100_000, ""}}},
	}
)

func TestAFilePastALimitIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for _, file := range oversized {
		t.Run(file.name, func(t *testing.T) {
			(&shop{t, s.url, s.client}).wantImport(1, file.refusal, file.save(t, 1), "--skip-invalid")
		})
	}
	s.wantStock(nil)
}

func TestAPartThatIsNotNeededIsNotUnpacked(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.wantImport(0, "1 created", swollen{parts: parts{theme: {"", "<a>", mib, ""}}}.save(t, 1))
	s.wantStock(map[string]int64{"pot": 4})
}

package catalog_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/lockstock/lockstock/inventory/internal/importer/catalog"
	"github.com/lockstock/lockstock/tests/must"
)

type options = catalog.Options

// A reading is a file and what it must give: products as "id|name|stock", then
// "untracked N", then a part of each warning, of each invalid row, or of the error.
type reading struct {
	name, file string
	options    options
	want       []string
}

func (r reading) check(t *testing.T) {
	t.Run(r.name, func(t *testing.T) {
		c, err := catalog.Read(strings.NewReader(r.file), r.options)
		got := []string{fmt.Sprint("error: ", err)}
		if err == nil {
			got = nil
			for _, p := range c.Products {
				got = append(got, fmt.Sprintf("%s|%s|%d", p.ID, p.Name, p.Stock))
			}
			if c.Untracked > 0 {
				got = append(got, fmt.Sprint("untracked ", c.Untracked))
			}
			for _, note := range c.Warnings.First {
				got = append(got, "warning: "+note)
			}
			for _, note := range c.Invalid.First {
				got = append(got, "invalid: "+note)
			}
		}
		matches := func(got, want string) bool {
			kind, part, isNote := strings.Cut(want, ": ")
			return got == want || isNote && strings.HasPrefix(got, kind) && strings.Contains(got, part)
		}
		if !slices.EqualFunc(got, r.want, matches) {
			t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(r.want, "\n\t"))
		}
	})
}

func want(lines ...string) []string { return lines }

const (
	shopifyInventory = `Handle,Title,Option1 Value,Option2 Value,SKU,COO,Location,Committed (not editable),Available (not editable),On hand (current)
sock,Sock,Blue,M,S-BM,,Leeds,5,20,25
sock,Sock,Blue,M,S-BM,,York,0,-2,-2
sock,Sock,Grey,L,,,Leeds,1,6,7
sock,Sock,Grey,L,,,York,not stocked,not stocked,not stocked
jar,Jar,Default Title,,'0072,,York,3,-3,0
`
	shopifyByLocation = `Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,Leeds,York
sock,Sock,Size,M,S-M,611595,PT,4,9
sock,,,L,S-L,611595,PT,not stocked,2
`
	shopifyProducts = `Handle,Title,Body (HTML),Option1 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Image Src
sock,Sock,"<p>Warm,
and ""soft""</p>",M,S-M,shopify,4,a.jpg
sock,,,L,,shopify,0,b.jpg
sock,,,,,,,c.jpg
card,Gift card,,Default Title,GIFT,,0,
`
	wooCommerce = `ID,Type,SKU,Name,In stock?,Stock,Parent
70,variable,hat,Hat,1,9,
71,variation,hat-s,Hat - S,1,parent,hat
72,variation,,Hat - L,1,3,hat
73,simple,'-x,'=Sign,backorder,'-4,
74,"simple, virtual",song,Song,1,,
`
	magentoProducts = `sku,store_view_code,product_type,name,qty,is_in_stock,manage_stock,use_config_manage_stock
bag,,simple,Bag,8.0000,1,0,1
bag,fr,simple,Sac,,,,
kit,,configurable,Kit,0.0000,1,1,1
fee,,virtual,Fee,0.0000,1,0,0
old,,simple,Old,5.0000,0,1,0
`
)

func TestExportsGiveWhatIsAvailable(t *testing.T) {
	newerNames := strings.NewReplacer("Handle", "URL handle", "Variant SKU", "SKU", "Variant Inventory Tracker", "Inventory tracker", "Variant Inventory Qty", "Inventory quantity")
	products := want("S-M|Sock - M|4", "sock/L|Sock - L|0", "untracked 1")
	for _, r := range []reading{
		{"Shopify inventory", shopifyInventory, options{}, want("S-BM|Sock - Blue / M|18", "sock/Grey/L|Sock - Grey / L|6", "0072|Jar|0", "warning: line 3", "warning: line 6")},
		{"one location", shopifyInventory, options{Location: "leeds"}, want("S-BM|Sock - Blue / M|20", "sock/Grey/L|Sock - Grey / L|6", "untracked 1")},
		{"unknown location", shopifyInventory, options{Location: "Hull"}, want(`error: ["leeds" "york"]`)},
		{"a column for each location", shopifyByLocation, options{}, want("S-M|Sock - M|13", "S-L|Sock - L|2")},
		{"one of those columns", shopifyByLocation, options{Location: "Leeds"}, want("S-M|Sock - M|4", "untracked 1")},
		{"variants that share a SKU", strings.Replace(shopifyByLocation, "S-L", "S-M", 1), options{}, want("invalid: another variant's, on line 2")},
		{"Shopify products", shopifyProducts, options{}, products},
		{"their newer names", newerNames.Replace(shopifyProducts), options{}, products},
		{"without stock", "Handle,Title,Variant SKU\na,A,A1\n", options{}, want("error: Products > Inventory")},
		{"only on hand", "Handle,Option1 Value,SKU,COO,Location,On hand\na,M,A1,,Leeds,3\n", options{}, want("error: already sold")},
		{"WooCommerce", wooCommerce, options{}, want("hat|Hat|9", "id:72|Hat - L|3", "-x|=Sign|0", "untracked 2", "warning: -4")},
		{"Magento products", magentoProducts, options{}, want("bag|Bag|8", "old|Old|0", "untracked 2", "warning: out of stock")},
		{
			"Magento sources", "source_code,sku,status,quantity\na,pen,1,7.0000\nb,pen,0,4\nc,pen,1,1\na,ink,1,3\nb,ink,1,0.5\n",
			options{},
			want("pen|pen|8", "warning: out of stock", `invalid: line 6: the stock of "ink", "0.5", is a fraction`),
		},
	} {
		r.check(t)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "id,name,stock\n007,茶杯,1500\nb,Bowl,0\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	same := want("007|茶杯|1500", "b|Bowl|0")
	gbk := must.Get(simplifiedchinese.GBK.NewEncoder().String(clean))
	for _, r := range []reading{
		{"semicolons", "sep=;\n" + replace(",", ";"), options{}, same},
		{"tabs", replace(",", "\t"), options{}, same},
		{"BOM and CRLF", "\ufeff" + replace("\n", "\r\n"), options{}, same},
		{"CR", replace("\n", "\r"), options{}, same},
		{"capitals and spaces", replace("id,name,stock", "ID , Name , STOCK "), options{}, same},
		{"title and empty rows", "Stock, by item, in May, 2026\n\n" + replace(",", ";", "\nb", "\n;;\n \nb"), options{}, same},
		{"full-width letters", replace("stock", "ｓｔｏｃｋ"), options{}, same},
		{"colour codes", replace("Bowl", "\x1b[32mBowl\x1b[0m"), options{}, same},
		{"code fence", "```csv\n" + clean + "```\n", options{}, same},
		{"total", clean + "Total,,1500\n", options{}, append(same, "warning: line 4: left out")},
		{"UTF-16", must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)), options{}, same},
		{"GBK", gbk, options{Encoding: "GBK"}, same},
		{"GBK, unannounced", gbk, options{}, want("error: --encoding")},
		{"other names", replace("id,name,stock", "货号,品名,库存"), options{IDColumn: "货号", NameColumn: "品名", StockColumn: "库存"}, same},
		{"other names, unannounced", replace("stock", "left"), options{}, want("error: --stock-column")},
	} {
		r.check(t)
	}
}

func TestAReplacementCharacterIsTextButBadBytesAreNot(t *testing.T) {
	const file = "id,name,stock\nurn,Cr\ufffdme urn,8\n"
	encoded := func(e encoding.Encoding) string { return must.Get(e.NewEncoder().String(file)) }
	utf16, gb18030 := encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), encoded(simplifiedchinese.GB18030)
	read := want("urn|Cr\ufffdme urn|8")
	for _, r := range []reading{
		{"UTF-8", file, options{}, read},
		{"with a mark that overrides the flag", "\ufeff" + file, options{Encoding: "gbk"}, read},
		{"CR", strings.ReplaceAll(file, "\n", "\r"), options{}, read},
		{"UTF-16", utf16, options{}, read},
		{"UTF-16, big-endian", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)), options{}, read},
		{"GB18030", gb18030, options{Encoding: "gb18030"}, read},
		{"in an id", file + "t\ufffd,Tea,1\n", options{}, append(read, "invalid: a character that was lost")},
		{"a bad byte", file + "b,Cr\xe8me,1\n", options{}, want(`error: line 3: "Cr\xe8me" is not valid UTF-8`)},
		{"a bad byte after a mark", "\ufeff" + file + "b,\xe8,1\n", options{}, want("error: line 3")},
		{"a bad byte and CR", "id,name,stock\rb,\xe8,1\r", options{}, want("error: line 2")},
		{"a character cut short", file + "b,B,1\xe2\x82", options{}, want("error: line 3")},
		{"half of a UTF-16 pair", utf16 + "\x00\xd8x\x00", options{}, want("error: not valid UTF-16LE")},
		{"a bad byte in GB18030", gb18030 + "b,\xff,1\n", options{Encoding: "gb18030"}, want("error: not valid GB18030")},
		{"a bad byte in Shift JIS", "id,name,stock\nb,\xff,1\n", options{Encoding: "shift_jis"}, want("error: line 2")},
	} {
		r.check(t)
	}
}

func TestNothingIsMisreadSilently(t *testing.T) {
	const header = "id,name,stock\n"
	for _, r := range []reading{
		{"an id twice", header + "a,A,1\na,A,2\n", options{}, want(`invalid: line 3: the id "a" is also on line 2`)},
		{"a separator too many", header + "a,A,1,200\n", options{}, want("invalid: has 4 values")},
		{"a quote left open", header + "a,\"A,1\nb,B,2\n", options{}, want("error: line 2: a quote")},
		{"a rounded id", header + "1.23E+11,A,1\n12E3,B,2\n", options{}, want("12E3|B|2", "invalid: lost digits")},
		{"no id", header + ",A,1\n", options{}, want("invalid: the id is blank")},
		{"two columns of ids", "id,sku,stock\n1,a,2\n", options{}, want("error: --id-column")},
		{"available beside stock", "id,stock,available\na,9,2\n", options{}, want("a|a|2")},
		{"available as yes and no", "id,stock,available\na,50,1\nb,0,0\n", options{}, want("error: no and yes")},
		{"available to sell", "id,quantity,committed,available to sell\na,10,2,8\n", options{}, want("a|a|8")},
		{"reserved beside stock", "id,stock,reserved\na,10,2\n", options{}, want("error: already sold")},
		{"the same, with the column named", "id,stock,reserved\na,10,2\n", options{StockColumn: "stock"}, want("a|a|10")},
		{"a subtotal", "sku,warehouse,qty\na,north,5\na,south,3\na,Total,8\n", options{}, want("a|a|8", "warning: subtotal")},
		{"an unlabelled subtotal", "sku,warehouse,qty\na,north,5\na,,5\n", options{}, want("invalid: counted twice")},
		{"a total in other words", header + "a,A,1\nTotal units,,1\n", options{}, want("a|A|1", "warning: left out")},
		{"a price among locations", "Handle,Option1 Value,SKU,COO,Depot,Price\na,M,A1,,5,20\n", options{}, want("error: may not be a location")},
		{"a shifted id", "name,sku,location,qty\nCable,c,north,5\nCable, 2 m,c,south,-4\n", options{}, want("invalid: has 5 values")},
		{"the header again", header + "a,A,1\nID,Name,Stock\nb,B,2\n", options{}, want("a|A|1", "b|B|2")},
		{"the header in another order", header + "a,A,1\nid,stock,name\nb,2,7\n", options{}, want("error: another order")},
		{"thousands under no header", "id,name,stock,\na,A,1,200\n", options{}, want("invalid: may be part of it")},
		{"zeros kept by an apostrophe", header + "'0042,A,1\n", options{}, want("0042|A|1")},
		{"WooCommerce's out of stock", "ID,Type,SKU,In stock?,Stock\n1,simple,a,0,25\n", options{}, want("a|a|0", "warning: out of stock")},
		{"a product named Total", header + "total,Total cereal,3\n", options{}, want("total|Total cereal|3")},
		{"terminal codes", header + "\x1b[2J,A,1\n", options{}, want(`invalid: "\x1b[2J"`)},
		{"no locations", header + "a,A,1\n", options{Location: "x"}, want("error: no column of locations")},
		{"no rows", header, options{}, want("error: no products")},
		{"nothing", "", options{}, want("error: empty")},
	} {
		r.check(t)
	}
}

func TestACountIsWholeAndMeansOneThing(t *testing.T) {
	for _, c := range [][3]string{
		{"1,200", "", "invalid: ambiguous"},
		{"12.000", "", "invalid: ambiguous"},
		{"1,200", ",", "a|a|1200"},
		{"1.200", ".", "a|a|1200"},
		{"1.200", ",", "invalid: fraction"},
		{"12.000", ",", "a|a|12"},
		{"1,200.00", "", "a|a|1200"},
		{"1.200,00", "", "a|a|1200"},
		{"1,234,567", "", "a|a|1234567"},
		{"1,23,456", "", "a|a|123456"},
		{"1\u00a0200", "", "a|a|1200"},
		{"1’200", "", "a|a|1200"},
		{"１２", "", "a|a|12"},
		{"1.200e+03", "", "a|a|1200"},
		{"1.2000e+03", "", "a|a|1200"},
		{"1.2E+11", "", "invalid: rounded"},
		{"0.500", "", "invalid: fraction"},
		{"2,5", "", "invalid: fraction"},
		{"1 2", "", "invalid: not a number"},
		{"NaN", "", "invalid: not a number"},
		{"1000000000001", "", "invalid: limit"},
		{"", "", "untracked 1"},
	} {
		reading{c[0], "id;stock\na;" + c[0], options{Thousands: c[1]}, want(c[2])}.check(t)
	}
}

func TestWideRowsCannotFillMemory(t *testing.T) {
	numbers := func(from, n int) string {
		var row strings.Builder
		for i := range n {
			fmt.Fprint(&row, ",x", from+i)
		}
		return row.String() + "\n"
	}
	var misshapen strings.Builder
	for i := range 101 {
		misshapen.WriteString(numbers(i*10_000, 10_000))
	}
	for _, r := range []reading{
		{"locations", "Handle,Option1 Value,SKU,COO" + numbers(0, 1001), options{}, want("error: more than 1000 locations")},
		{"values under no header", "id,stock\n" + misshapen.String(), options{}, want("error: too many rows do not fit")},
	} {
		r.check(t)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e)+1)), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	for rest, want := range map[endless]string{"x": "longer than 1 MiB", ",\n": "more than 1000000 rows"} {
		_, err := catalog.Read(io.MultiReader(strings.NewReader("id,stock\n"), rest), options{})
		must.Fail(t, "an endless file", err, want)
	}
}

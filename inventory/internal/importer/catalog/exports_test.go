package catalog_test

import (
	"strings"
	"testing"
)

func TestOnlyWooCommercesRowsMayEndEarly(t *testing.T) {
	const header = "ID,Type,SKU,Name,In stock?,Stock,Position,Attribute 1 name,Attribute 1 value(s),Meta: note\n"
	const full = "9,simple,rug,Rug,1,2,0,Size,Large,wool\n"
	for _, r := range []reading{
		{"before each added column", header + "7,simple,vase,Vase,1,11,0\n8,simple,mat,Mat,0,3,0,Size,Small\n" + full, options{}, want("vase|Vase|11", "mat|Mat|0", "rug|Rug|2", "warning: out of stock")},
		{"in French", "ID,Type,UGS,Nom,En stock ?,Stock,Nom de l’attribut 1\n7,simple,vase,Vase,1,11\n", options{IDColumn: "UGS"}, want("vase|vase|11")},
		{"cut off in its count", header + full + "7,simple,vase,Vase,1,1", options{}, want("rug|Rug|2", "invalid: has 6 values")},
		{"moved by a comma", header + "7,simple,vase,Vase, tall,1,11,0\n" + full, options{}, want("rug|Rug|2", "invalid: has 8 values")},
		{"too long", header + "7,simple,vase,Vase,1,11,0,,,,\n", options{}, want("invalid: has 11 values")},
		{"a plain table", "id,stock,Attribute 1 name\nvase,11\n", options{}, want("invalid: has 2 values")},
		{"Shopify", "Handle,Option1 Value,SKU,Available,Option2 Value\nvase,Tall,V,11\n", options{}, want("invalid: has 4 values")},
	} {
		r.check(t)
	}
}

func TestWooCommerceInAnyLanguageIsReadRightlyOrRefused(t *testing.T) {
	const rows = "\n1,simple,pot,0,1,5\n2,\"simple, virtual\",pan,1,0,9\n3,variation,lid,0,1,parent\n4,variation,,0,backorder,2\n"
	right := want("pot|pot|5", "pan|pan|0", "id:4|id:4|2", "untracked 1", `warning: "pan" is marked out of stock`)
	for _, r := range []reading{
		{"German", "ID,Typ,Artikelnummer,Ist hervorgehoben?,Vorrätig?,Lager" + rows, options{IDColumn: "Artikelnummer", StockColumn: "Lager"}, right},
		{"French", "ID,Type,UGS,Mis en avant ?,En stock\u00a0?,Stock" + rows, options{IDColumn: "UGS"}, right},
		{"French, with no flags", "ID,Type,UGS,Mis en avant ?,En stock ?,Stock" + rows, options{}, want("error: is not the SKU")},
		{"Spanish", "ID,Tipo,SKU,¿Está destacado?,¿En inventario?,Inventario" + rows, options{IDColumn: "SKU", StockColumn: "Inventario"}, right}, //nolint:misspell // Spanish
		{"only some headers translated", "ID,Tipo,SKU,In primo piano?,In stock?,Magazzino" + rows, options{IDColumn: "SKU", StockColumn: "Magazzino"}, right},
		{"an unknown language", "ID,種類,SKU,注目,在庫あり,在庫" + rows, options{IDColumn: "SKU", StockColumn: "在庫"}, want(`error: a 0 under ["注目" "在庫あり"]`)},
		{"the same, with the column named", "ID,種類,SKU,注目,在庫あり,在庫" + rows, options{IDColumn: "SKU", StockColumn: "在庫", InStockColumn: "在庫あり"}, right},
		{"an unknown language that needs no flags", "ID,Tipus,Stock,En estoc?\n1,simple,5,0\n", options{}, want("error: --in-stock-column")},
		{"an unknown language, all in stock", "ID,Tipo,REF,Em stock?,Stock\n31,simple,pan,1,4\n", options{}, want("error: is not the SKU")},
		{"the same, with no question mark", "ID,種類,品番,在庫あり,在庫\n31,simple,pan,1,4\n", options{StockColumn: "在庫"}, want("error: is not the SKU")},
		{"an unknown language without the type", "Tuotetunnus,Varastossa?,Varasto\npan,0,9\n", options{IDColumn: "Tuotetunnus", StockColumn: "Varasto"}, want("error: --in-stock-column")},
		{"English without the type", "SKU,In stock?,Stock\npan,0,9\n", options{}, want("pan|pan|0", "warning: out of stock")},
		{"translated values", "SKU,Vorrätig?,Stock\npan,nein,9\n", options{}, want(`invalid: "nein" does not say`)},
		{"no such column", "sku,stock\npan,9\n", options{InStockColumn: "live"}, want(`error: --in-stock-column "live" is not among`)},
	} {
		r.check(t)
	}
}

func TestRenamedHeadersHideNoMarkOfAShop(t *testing.T) {
	const byLocation = "Handle,Option1 Value,SKU,Zolltarifnummer,COO,Depot\npot,Big,P,732393,,4\n"
	german := options{IDColumn: "Artikel", StockColumn: "Menge"}
	for _, r := range []reading{
		{"Magento's sku", strings.Replace(magentoProducts, "sku", "Artikel", 1), options{IDColumn: "Artikel"}, want("bag|Bag|8", "old|Old|0", "untracked 2", "warning: out of stock")},
		{"Magento's is_in_stock", "sku,store_view_code,qty,lieferbar\npan,,9,0\n", options{}, want("error: --in-stock-column")},
		{"Magento's, cut down", "sku,qty,is_in_stock\npan,9,0\n", options{}, want("pan|pan|0", "warning: out of stock")},
		{"all of Magento's", "Artikel,Art,Menge,Preis,Lieferbar\npan,simple,9,20,0\n", german, want(`error: a 0 under ["Lieferbar"]`)},
		{"a source's status", "source_code,sku,aktiv,quantity\na,pan,0,9\n", options{}, want("error: --in-stock-column")},
		{"a source's code", "depot,sku,status,quantity\na,pan,0,9\n", options{}, want("error: --in-stock-column")},
		{"all of a source's", "Quelle,Artikel,Status,Menge\na,pan,0,9\n", german, want("error: --in-stock-column")},
		{"Shopify's handle", "Link,SKU,Variant Inventory Tracker,Qty\npot,P,shopify,4\ncard,C,,7\n", options{}, want("P|P|4", "untracked 1")},
		{"Shopify's tracker", "Link,Artikel,Verfolgung,Menge\npot,P,shopify,4\ncard,C,,7\n", german, want("error: line 3 is not tracked")},
		{"a fact among Shopify's locations", byLocation, options{}, want(`error: "Zolltarifnummer" may not be a location`)},
	} {
		r.check(t)
	}
}

func TestAPlainTablesZerosAreNoMarkOfAShop(t *testing.T) {
	read := want("pan|pan|9")
	for _, r := range []reading{
		{"a question", "id,Fragile?,stock\npan,0,9\n", options{}, read},
		{"a column before one that a flag names", "id,incoming,left\npan,0,9\n", options{StockColumn: "left"}, read},
		{"a price", "id,type,price,stock\npan,simple,0,9\npot,simple,12,\n", options{}, append(read, "untracked 1")},
		{"a doubt that is settled", "id,type,fragile,stock\npan,simple,0,9\n", options{InStockColumn: "none"}, read},
		{"a mark that is overruled", "id,In stock?,stock\npan,0,9\n", options{InStockColumn: "none"}, read},
		{"counts under the question", "id,In stock?\npan,9\n", options{StockColumn: "In stock?"}, read},
	} {
		r.check(t)
	}
}

// The hashes are spelled out because users' products are stored under them.
func TestALongHandleGivesEachVariantALastingID(t *testing.T) {
	const header = "Handle,Title,Option1 Value,SKU,Location,Available\n"
	fits, long, wide := strings.Repeat("a", 126), strings.Repeat("a", 200), strings.Repeat("茶", 129)
	cut := long[:111] + "~"
	for _, r := range []reading{
		{"the longest that fits", header + fits + ",Pot,S,,A,1\n", options{}, want(fits + "/S|Pot - S|1")},
		{"too long by its option", header + fits + ",Pot,XL,,A,1\n", options{}, want(cut + "1b5feae4ea00a245|Pot - XL|1")},
		{
			"variants and locations", header + long + ",Pot,S,,A,1\n" + long + ",Pot,L,,A,2\n" + long + ",Pot,S,,B,4\n" + long + "b,Pan,S,,A,8\n",
			options{},
			want(cut+"74da3fad2ae45349|Pot - S|5", cut+"b53aec045ed3c735|Pot - L|2", cut+"616703d38e2166c8|Pan - S|8"),
		},
		{"in the product export", "Handle,Title,Option1 Value,Variant SKU,Variant Inventory Qty\n" + long + ",Pot,S,,5\n", options{}, want(cut + "74da3fad2ae45349|Pot - S|5")},
		{"counted in characters", header + wide + ",Tea,Default Title,,A,1\n", options{}, want(strings.Repeat("茶", 111) + "~6839d2914e59dca5|Tea|1")},
		{"with a SKU", header + long + ",Pot,S,P-S,A,1\n", options{}, want("P-S|Pot - S|1")},
		{"a long SKU", header + "pot,Pot,S," + long + ",A,1\n", options{}, want("invalid: has 200 characters")},
	} {
		r.check(t)
	}
}

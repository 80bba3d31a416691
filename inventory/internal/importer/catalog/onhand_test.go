package catalog_test

import "testing"

func TestTheUnitsOnHandAreReadWhenAskedFor(t *testing.T) {
	onHand := options{OnHand: true}
	const stocktake = "Handle,Option1 Value,SKU,Location,Available (not editable),On hand (current),On hand (new)\n" +
		"a,M,A,Leeds,4,4,\na,M,A,York,5,5,0\nb,M,B,Leeds,2,2,7\n"
	for _, r := range []reading{
		{"Shopify", shopifyInventory, onHand, want("S-BM|Sock - Blue / M|23", "sock/Grey/L|Sock - Grey / L|7", "0072|Jar|0", `warning: under "Committed`, "warning: line 3")},
		{"a stocktake in Shopify's blank column", stocktake, onHand, want("A|A|4", "B|B|7")},
		{"which is not read unasked", stocktake, options{}, want("A|A|9", "B|B|2")},
		{"only that column", "sku,On hand (new)\na,3\nb,\n", onHand, want("a|a|3", "untracked 1")},
		{"beside what is available", "sku,available,Qty_On_Hand\na,1,3\n", onHand, want("a|a|3")},
		{"in one word", "sku,QtyOnHand\na,3\n", onHand, want("a|a|3")},
		{"beside nothing reserved", "sku,on-hand,reserved\na,3,0\n", onHand, want("a|a|3")},
		{"a named column", "sku,on hand,reserved,unsold\na,3,1,2\n", options{OnHand: true, StockColumn: "unsold"}, want("a|a|2")},
		{"the usual column, for want of another", "sku,qty\na,3\n", onHand, want("a|a|3")},
		{"two such columns", "sku,on hand,stock on hand\na,3,4\n", onHand, want("error: could both be meant")},
		{"a column that may not have units", "sku,qty,value on hand\na,3,450\n", onHand, want("error: units on hand with --stock-column")},
		{"not asked for", "sku,on_hand\na,3\n", options{}, want("error: --update-stock --on-hand")},
	} {
		r.check(t)
	}
}

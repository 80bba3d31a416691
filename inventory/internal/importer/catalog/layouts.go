package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/importer/sheet"
)

// A layout is what one kind of export calls its columns, folded, and what its rows mean.
type layout struct {
	title                                         string
	idNames, nameNames, stockNames, locationNames []string
	locationColumns                               []int    // if each location has its own
	inStockNames                                  []string // beside the usual ones
	variantColumns                                []int    // that stand in for a blank id
	noStock                                       string   // what to do if no column has stock

	// doubt says why the stock's column would be a guess, if it would. mayBeFlag says that
	// it is one if no count is above 1.
	doubt     string
	mayBeFlag bool

	// marksStock says that the shop can mark a counted product as out of stock.
	marksStock bool

	// addedFrom, unless it is 0, is the first column that early rows may lack.
	addedFrom int

	// amend, if set, applies the export's own rules to each row, in order.
	amend func(*item, sheet.Row)
}

// An item is what one row says.
type item struct {
	id, name  string
	count     sheet.Cell // under the first column of stock
	variant   string     // tells apart things that were given the same id
	ignored   bool       // the row is not a product's own
	untracked bool
}

const plainTitle = "a plain table"

func recognise(h header, o Options) layout {
	switch {
	case h.has("handle", "url handle") && h.has("option1 value", "variant sku", "inventory tracker", "inventory quantity"):
		return shopify(h)
	case h.has("in stock?") && h.has("type"):
		return wooCommerce(h)
	case h.has("source code"):
		return magentoSources()
	case h.has("store view code", "attribute set code") && (h.has("sku") || o.IDColumn != ""):
		return magentoProducts(h)
	}
	return plain(h)
}

func plain(h header) layout {
	l := layout{
		title:         plainTitle,
		idNames:       []string{"id", "sku", "product id", "item id", "product code", "item code"},
		nameNames:     []string{"name", "title", "product name", "item name"},
		stockNames:    []string{"stock", "quantity", "qty", "inventory", "stock quantity"},
		locationNames: []string{"location", "warehouse"},
		amend:         func(it *item, _ sheet.Row) { it.id = unescape(it.id) },
	}
	available := []string{"available", "available stock", "available quantity", "quantity available", "qty available", "available to sell"}
	if h.has(available...) {
		l.stockNames, l.mayBeFlag = available, h.has(l.stockNames...) && h.has("available")
	} else if i := slices.IndexFunc(h.names, hasWord("committed", "reserved", "allocated", "available")); i >= 0 {
		l.doubt = fmt.Sprintf("beside the column %.40q, the stock may include units already sold", h.Cell(i).Text)
	}
	return l
}

// shopifyFacts are the columns of the older inventory export that are not locations.
var shopifyFacts = []string{"", "handle", "title", "sku", "barcode", "hs code", "coo", "bin name", "total"}

func shopify(h header) layout {
	l := layout{
		title: "Shopify's inventory export", idNames: []string{"sku", "variant sku"}, nameNames: []string{"title"},
		stockNames: []string{"available", "available (not editable)"}, locationNames: []string{"location"},
	}
	switch {
	case h.has("variant sku", "url handle", "variant inventory qty", "inventory quantity"):
		l.title, l.stockNames = "Shopify's product export", []string{"variant inventory qty", "inventory quantity"}
		l.noStock = "Shopify leaves it out for a shop with several locations, so export from Products > Inventory"
	case h.has("hs code", "coo") && !h.has("location") && !slices.ContainsFunc(h.names, isOnHand):
		for i, name := range h.names {
			if !slices.Contains(shopifyFacts, name) && !strings.HasPrefix(name, "option") && !strings.HasPrefix(name, "variant ") {
				l.locationColumns = append(l.locationColumns, i)
				// Shopify puts locations last, so one among the facts is a fact under another name.
				amongFacts := i > h.column("handle", "url handle") && i < max(h.column("hs code"), h.column("coo"))
				if amongFacts || hasWord("total", "sum", "stock", "price", "cost", "weight")(name) {
					l.doubt = fmt.Sprintf("the column %.40q may not be a location; if it is, rename it", h.Cell(i).Text)
				}
			}
		}
	}

	handles := h.column("handle", "url handle")
	options := []int{h.column("option1 value"), h.column("option2 value"), h.column("option3 value")}
	l.variantColumns = append([]int{handles}, options...)
	titles := map[string]string{} // only a product's first row has its title
	l.amend = func(it *item, row sheet.Row) {
		handle := row.Cell(handles).Text
		if it.name = cmp.Or(it.name, titles[handle]); titles[handle] == "" {
			titles[strings.Clone(handle)] = strings.Clone(it.name)
		}
		var values []string
		for _, column := range options {
			if value := oneLine(row.Cell(column).Text); value != "" {
				values = append(values, value)
			}
		}
		// A further image of a product has a row with no variant in it.
		it.ignored = handle != "" && it.id == "" && values == nil && it.count.Value == "" && l.locationColumns == nil
		if len(values) == 1 && strings.EqualFold(values[0], "Default Title") {
			values = nil
		}
		if handle != "" {
			it.variant = strings.Join(append([]string{handle}, values...), "/")
		}
		if it.id = cmp.Or(unescape(it.id), shortened(it.variant)); values != nil && it.name != "" {
			it.name += " - " + strings.Join(values, " / ")
		}
	}
	return l
}

// wooAdded matches, in any language, the columns that WooCommerce adds to its header when it
// first meets a product that needs them: "Attribute 1 name", "Download 2 URL", "Meta: colour".
var wooAdded = regexp.MustCompile(`\d|:`)

func wooCommerce(h header) layout {
	number := h.column("id")
	return layout{
		title: "WooCommerce's product export", idNames: []string{"sku"}, nameNames: []string{"name"}, stockNames: []string{"stock"},
		variantColumns: []int{number}, addedFrom: max(slices.IndexFunc(h.names, wooAdded.MatchString), 0),
		amend: func(it *item, row sheet.Row) {
			it.id, it.name = unescape(it.id), unescape(it.name)
			if n := row.Cell(number).Value; it.id == "" && n != "" {
				it.id = "id:" + n // as its own Parent column has it
			}
			// Such variations share their parent's units. A count each would multiply them.
			it.untracked = strings.EqualFold(it.count.Text, "parent")
		},
	}
}

func magentoSources() layout {
	return layout{
		title: "Magento's stock sources", idNames: []string{"sku"}, nameNames: []string{"name"},
		stockNames: []string{"quantity"}, locationNames: []string{"source code"},
		inStockNames: []string{"status"}, marksStock: true,
	}
}

func magentoProducts(h header) layout {
	view, kind := h.column("store view code"), h.column("product type")
	managed, inherits := h.column("manage stock"), h.column("use config manage stock")
	seen := map[string]bool{}
	return layout{
		title: "Magento's product export", idNames: []string{"sku"}, nameNames: []string{"name"}, stockNames: []string{"qty"},
		marksStock: true,
		amend: func(it *item, row sheet.Row) {
			// A store view's row translates a product. Stock belongs to the product.
			it.ignored = row.Cell(view).Text != "" && (seen[it.id] || it.count.Value == "")
			if !it.ignored {
				seen[strings.Clone(it.id)] = true
			}
			it.untracked = slices.Contains([]string{"configurable", "bundle", "grouped"}, fold(row.Cell(kind).Text)) ||
				isOff(row.Cell(managed)) && (inherits == absent || isOff(row.Cell(inherits)))
		},
	}
}

package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/inventory/internal/sheet"
)

// A layout is what one kind of export calls its columns, folded, and what its rows mean.
type layout struct {
	title                                         string
	idNames, nameNames, stockNames, locationNames []string
	locationColumns                               []int  // if each location has its own
	noStock                                       string // what to do if no column has stock

	// doubt says why the stock's column would be a guess, if it would. mayBeFlag says that
	// it is one if no count is above 1.
	doubt     string
	mayBeFlag bool

	// amend, if set, applies the export's own rules to each row, in order.
	amend func(*item, sheet.Row)
}

// An item is what one row says.
type item struct {
	id, name  string
	variant   string // tells apart things that were given the same id
	ignored   bool   // the row is not a product's own
	untracked bool
	withheld  bool // the shop does not sell these units
}

func recognise(h header) layout {
	switch {
	case h.has("handle", "url handle") && h.has("option1 value", "variant sku", "inventory tracker", "inventory quantity"):
		return shopify(h)
	case h.has("in stock?") && h.has("type"):
		return wooCommerce(h)
	case h.has("source code"):
		return magentoSources(h)
	case h.has("store view code", "attribute set code") && h.has("sku"):
		return magentoProducts(h)
	}
	return plain(h)
}

func plain(h header) layout {
	l := layout{
		title:         "a plain table",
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
				if hasWord("total", "sum", "stock", "price", "cost", "weight")(name) {
					l.doubt = fmt.Sprintf("the column %.40q may not be a location; if it is, rename it", h.Cell(i).Text)
				}
			}
		}
	}

	handles, tracker := h.column("handle", "url handle"), h.column("variant inventory tracker", "inventory tracker")
	options := []int{h.column("option1 value"), h.column("option2 value"), h.column("option3 value")}
	stock := h.column(l.stockNames...)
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
		it.ignored = handle != "" && it.id == "" && values == nil && row.Cell(stock).Value == "" && l.locationColumns == nil
		if len(values) == 1 && strings.EqualFold(values[0], "Default Title") {
			values = nil
		}
		if handle != "" {
			it.variant = strings.Join(append([]string{handle}, values...), "/")
		}
		if it.id = cmp.Or(unescape(it.id), it.variant); values != nil && it.name != "" {
			it.name += " - " + strings.Join(values, " / ")
		}
		it.untracked = tracker != absent && row.Cell(tracker).Text == ""
	}
	return l
}

func wooCommerce(h header) layout {
	number, stock, inStock := h.column("id"), h.column("stock"), h.column("in stock?")
	return layout{
		title: "WooCommerce's product export", idNames: []string{"sku"}, nameNames: []string{"name"}, stockNames: []string{"stock"},
		amend: func(it *item, row sheet.Row) {
			it.id, it.name = unescape(it.id), unescape(it.name)
			if n := row.Cell(number).Value; it.id == "" && n != "" {
				it.id = "id:" + n // as its own Parent column has it
			}
			// Such variations share their parent's units. A count each would multiply them.
			it.untracked = strings.EqualFold(row.Cell(stock).Text, "parent")
			it.withheld = isOff(row.Cell(inStock))
		},
	}
}

func magentoSources(h header) layout {
	status := h.column("status")
	return layout{
		title: "Magento's stock sources", idNames: []string{"sku"}, nameNames: []string{"name"},
		stockNames: []string{"quantity"}, locationNames: []string{"source code"},
		amend: func(it *item, row sheet.Row) { it.withheld = isOff(row.Cell(status)) },
	}
}

func magentoProducts(h header) layout {
	view, kind, inStock := h.column("store view code"), h.column("product type"), h.column("is in stock")
	managed, inherits, qty := h.column("manage stock"), h.column("use config manage stock"), h.column("qty")
	seen := map[string]bool{}
	return layout{
		title: "Magento's product export", idNames: []string{"sku"}, nameNames: []string{"name"}, stockNames: []string{"qty"},
		amend: func(it *item, row sheet.Row) {
			// A store view's row translates a product. Stock belongs to the product.
			it.ignored = row.Cell(view).Text != "" && (seen[it.id] || row.Cell(qty).Value == "")
			if !it.ignored {
				seen[strings.Clone(it.id)] = true
			}
			it.withheld = isOff(row.Cell(inStock))
			it.untracked = slices.Contains([]string{"configurable", "bundle", "grouped"}, fold(row.Cell(kind).Text)) ||
				isOff(row.Cell(managed)) && (inherits == absent || isOff(row.Cell(inherits)))
		},
	}
}

func isOff(c sheet.Cell) bool {
	n, err := parseCount(c, "")
	return err == nil && n == 0 || slices.Contains([]string{"no", "false", "out of stock"}, fold(c.Text))
}

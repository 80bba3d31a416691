package stock

import (
	"slices"
	"time"
)

// An OrderStatus is where an order stands.
type OrderStatus string

// Confirmed means that an order's units are sold.
const Confirmed OrderStatus = "confirmed"

// An Order is a purchase of one or more products.
type Order struct {
	ID        string      `json:"id"`
	Reference string      `json:"reference,omitzero" doc:"The caller's own order number."`
	Status    OrderStatus `json:"status"`
	UserID    string      `json:"user_id,omitzero"`
	Items     []Item      `json:"items"`
	CreatedAt time.Time   `json:"created_at"`
}

// An Item is an order's one line for a product.
type Item struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
	Returned  int64  `json:"returned"`
}

// A Line asks for a quantity of a product.
type Line struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
}

// PlaceOrder buys all of its lines or none. Lines for one product are added up.
type PlaceOrder struct {
	ID        string `json:"-"` // for the order, if one is made
	UserID    string `json:"user_id,omitzero"`
	Reference string `json:"reference,omitzero"`
	Lines     []Line `json:"lines"`
}

// Resources implements [Command].
func (c PlaceOrder) Resources() []Resource {
	items := itemsOf(c.Lines)
	resources := make([]Resource, len(items))
	for i, item := range items {
		resources[i] = ProductResource(item.ProductID)
	}
	return resources
}

func (c PlaceOrder) apply(d *draft) Outcome {
	order := Order{
		ID: c.ID, Reference: c.Reference, Status: Confirmed, UserID: c.UserID,
		Items: itemsOf(c.Lines), CreatedAt: d.now,
	}
	var refused []RefusedLine
	for _, item := range order.Items {
		line := RefusedLine{ProductID: item.ProductID, Requested: item.Quantity}
		if line.Code, line.Available = d.obstacle(item); line.Code != "" {
			refused = append(refused, line)
		}
	}
	if refused != nil {
		return refuseLines(refused)
	}
	for _, item := range order.Items {
		sale := Counts{Stock: -item.Quantity, Sold: item.Quantity}
		d.post(d.Products[ProductResource(item.ProductID)], Entry{Kind: Ordered, Change: sale, OrderID: order.ID})
	}
	d.Orders = append(d.Orders, order)
	return Outcome{Order: &order}
}

// obstacle returns why item cannot be sold, if it cannot, and how many units could be.
func (d *draft) obstacle(item Item) (code Code, available int64) {
	p, ok := d.Products[ProductResource(item.ProductID)]
	switch {
	case !ok:
		return NotFound, 0
	case p.Stock < item.Quantity:
		return SoldOut, p.Stock
	}
	return "", p.Stock
}

// precedence picks the code of a refusal whose lines have several.
var precedence = []Code{NotFound, SoldOut}

func refuseLines(lines []RefusedLine) Outcome {
	first := slices.MinFunc(lines, func(a, b RefusedLine) int {
		return slices.Index(precedence, a.Code) - slices.Index(precedence, b.Code)
	})
	out := noProduct(first.ProductID)
	if first.Code == SoldOut {
		out = refuse(SoldOut, "product %q has %d left, and %d were asked for", first.ProductID, first.Available, first.Requested)
	}
	out.Refusal.Lines = lines
	return out
}

func itemsOf(lines []Line) []Item {
	items := make([]Item, 0, len(lines))
	for _, line := range lines {
		if i := slices.IndexFunc(items, func(item Item) bool { return item.ProductID == line.ProductID }); i >= 0 {
			items[i].Quantity += line.Quantity
		} else {
			items = append(items, Item{ProductID: line.ProductID, Quantity: line.Quantity})
		}
	}
	return items
}

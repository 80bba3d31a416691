package stock

import (
	"slices"
	"time"
)

// An OrderStatus is where an order stands.
type OrderStatus string

// A held order becomes one of the other three. A confirmed one can be cancelled, and an
// expired one can be retaken, which confirms it.
const (
	OrderHeld      OrderStatus = "held"
	OrderConfirmed OrderStatus = "confirmed"
	OrderCancelled OrderStatus = "cancelled"
	OrderExpired   OrderStatus = "expired"
)

// An Order is a purchase of one or more products.
type Order struct {
	ID        string      `json:"id"`
	Reference string      `json:"reference,omitzero" doc:"The caller's own order number."`
	Status    OrderStatus `json:"status" enum:"held,confirmed,cancelled,expired"`
	UserID    string      `json:"user_id,omitzero"`
	Items     []Item      `json:"items"`
	ClaimID   string      `json:"claim_id,omitzero"`
	CouponID  string      `json:"coupon_id,omitzero" doc:"Of the claim."`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at,omitzero" doc:"The time of its latest event."`
	ExpiresAt time.Time   `json:"expires_at,omitzero" doc:"Of a held or expired order."`
	HeldSince time.Time   `json:"held_since,omitzero" doc:"Of a hold that replaced another under --hold-max-per-basket: when the first of them was placed."`
}

// An Item is an order's one line for a product.
type Item struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
	Returned  int64  `json:"returned"`
	Restocked int64  `json:"restocked,omitzero" doc:"How many of the returned went back into stock."`
}

func (i Item) resource() Resource { return KindProduct.Resource(i.ProductID) }

func (d *draft) order(id string) (Order, bool) { return latest(d.loaded.Orders, d.Orders, id) }

func (d *draft) putOrder(o Order) *Order {
	before, _ := d.order(o.ID)
	if what := o.since(before); what != "" {
		o.UpdatedAt = d.now
		counts := make([]Tally, len(o.Items))
		for i, item := range o.Items {
			counts[i].ID = item.ProductID
		}
		data := EventData{Reference: o.Reference, Status: string(o.Status), Items: o.Items, Counts: counts}
		d.announce(Event{Type: what, Subject: o.ID, Data: data, counted: KindProduct})
	}
	return put(d.usage, d.loaded.Orders, d.Orders, o.ID, o)
}

// since returns what has happened to the order, if anything has.
func (o Order) since(before Order) EventType {
	switch {
	case o.Status != before.Status:
		return EventType("order." + o.Status)
	case !o.ExpiresAt.Equal(before.ExpiresAt):
		return "order.extended"
	case !slices.Equal(o.Items, before.Items):
		return "order.returned"
	}
	return ""
}

// Resources returns those that the order hangs on.
func (o Order) Resources() []Resource {
	var resources []Resource
	for _, item := range o.Items {
		resources = append(resources, item.resource())
	}
	if o.ClaimID != "" {
		resources = append(resources, KindCoupon.Resource(o.CouponID))
	}
	return resources
}

// SoldAt reports whether the order was confirmed at a time, and nothing has happened to it since.
func (o Order) SoldAt(at time.Time) bool {
	return o.Status == OrderConfirmed && o.UpdatedAt.Equal(at) && o.ExpiresAt.IsZero() &&
		!slices.ContainsFunc(o.Items, func(i Item) bool { return i.Returned > 0 })
}

// AsSold returns the order as it stood when it was [Order.SoldAt] a time.
func (o Order) AsSold(at time.Time) Order {
	o.Status, o.UpdatedAt, o.ExpiresAt, o.Items = OrderConfirmed, at, time.Time{}, slices.Clone(o.Items)
	for i := range o.Items {
		o.Items[i].Returned, o.Items[i].Restocked = 0, 0
	}
	return o
}

// Live reports whether the order has its units: it is held or confirmed.
func (o Order) Live() bool { return o.Status == OrderHeld || o.Status == OrderConfirmed }

// lapsed reports whether the order's hold has run out, swept up yet or not.
func (o Order) lapsed(now time.Time) bool {
	return o.Status == OrderExpired || o.Status == OrderHeld && !now.Before(o.ExpiresAt)
}

func (o Order) item(productID string) int {
	return slices.IndexFunc(o.Items, func(i Item) bool { return i.ProductID == productID })
}

// share returns what the order, as it stands, has done to a product's counts.
// Every change to an order moves the difference between two of these.
func (o Order) share(productID string) Counts {
	i := o.item(productID)
	if i < 0 {
		return Counts{}
	}
	item := o.Items[i]
	c := Counts{Sold: item.Returned - item.Restocked}
	switch kept := item.Quantity - item.Returned; o.Status {
	case OrderHeld:
		c.Held += kept
	case OrderConfirmed:
		c.Sold += kept
	case OrderCancelled, OrderExpired:
	}
	c.Stock = -c.total()
	return c
}

// AddTo adds what the order counts against its user's limits, times n.
func (o Order) AddTo(usage Usage, n int64) {
	if o.UserID != "" && o.Live() {
		for _, item := range o.Items {
			usage[unitsOf(item, o.UserID)] += n * (item.Quantity - item.Returned)
		}
	}
}

// UnitsToCount returns the users' units that a batch needs counted. Most products have
// no per-user limit, and a sale of those should not pay for counting.
func (s *State) UnitsToCount(requests []Request) []Use {
	edited := map[Resource]bool{}
	for _, req := range requests {
		if edit, ok := req.Command.(EditGoods); ok {
			edited[edit.Resource] = true
		}
	}
	var uses []Use
	for _, req := range requests {
		for _, u := range s.UsesOf(req) {
			if u.Measure == UnitsOfUser && (s.Goods[u.Resource].PerUserLimit > 0 || edited[u.Resource]) {
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// UsesOf returns the counts that a request is decided by. A retake names only its order, so
// its counts are known once that has been loaded.
func (s *State) UsesOf(req Request) []Use {
	c, ok := req.Command.(Confirm)
	if !ok || !c.Retake {
		return req.Uses
	}
	var uses []Use
	if o := s.Orders[c.OrderID]; o.UserID != "" {
		for _, item := range o.Items {
			uses = append(uses, unitsOf(item, o.UserID))
		}
	}
	return uses
}

func unitsOf(item Item, userID string) Use {
	return Use{Resource: item.resource(), Measure: UnitsOfUser, Of: userID}
}

// changeOrder writes an order's next state, and brings its products and its claim
// into line with it.
func (d *draft) changeOrder(before, after Order, kind EntryKind) Outcome {
	for _, item := range after.Items {
		d.move(item, after.share(item.ProductID).minus(before.share(item.ProductID)), kind, after.ID)
	}
	return Outcome{Order: d.recordOrder(after)}
}

func (d *draft) move(item Item, change Counts, kind EntryKind, orderID string) {
	// The ledger is also the index of a product's orders, so it gets every new one.
	if change != (Counts{}) || kind == EntryOrdered {
		r := item.resource()
		d.postGoods(d.Goods[r], Entry{Resource: r, Kind: kind, Change: change, RecordID: orderID})
	}
}

func (d *draft) recordOrder(o Order) *Order {
	recorded := d.putOrder(o)
	if claim, ok := d.claim(o.ClaimID); ok {
		d.putClaim(claim.in(o))
	}
	return recorded
}

// A Line asks for a quantity of a product.
type Line struct {
	ProductID string
	Quantity  int64
}

// itemsOf adds up the lines for each product.
func itemsOf(lines []Line) []Item {
	o := Order{Items: make([]Item, 0, len(lines))}
	for _, line := range lines {
		if i := o.item(line.ProductID); i >= 0 {
			o.Items[i].Quantity += line.Quantity
		} else {
			o.Items = append(o.Items, Item{ProductID: line.ProductID, Quantity: line.Quantity})
		}
	}
	return o.Items
}

// NoOrder refuses a command that names an order that does not exist.
func NoOrder(id string) Outcome { return refuse(NotFound, "there is no order %q", id) }

package stock

import (
	"slices"
	"time"
)

// A Hold is a held order's entry in the list that expiry works from.
type Hold struct {
	OrderID   string
	ExpiresAt time.Time
}

// A ProductAudit is the part of an audit that takes orders and the list of holds.
type ProductAudit struct {
	*Audit
	holds map[string]*agreement[Hold] // by order
}

// Products adds that part to the audit.
func (a *Audit) Products() *ProductAudit {
	part := &ProductAudit{Audit: a, holds: map[string]*agreement[Hold]{}}
	a.checks = append(a.checks, part.check)
	return part
}

// AddOrder counts an order.
func (a *ProductAudit) AddOrder(o Order) {
	for _, item := range o.Items {
		if !a.judges(item.resource()) {
			continue
		}
		a.addRecord(item.resource(), o.share(item.ProductID))
		if item.Restocked < 0 || item.Restocked > item.Returned || item.Returned > item.Quantity {
			a.violated(item.resource(), "over_returned", "order %q is for %d, of which %d were returned and %d restocked",
				o.ID, item.Quantity, item.Returned, item.Restocked)
		}
		if o.Status == OrderHeld {
			hold := entry(a.holds, o.ID)
			hold.resource, hold.orders = item.resource(), []Hold{{o.ID, o.ExpiresAt}}
		}
	}
}

// AddHold counts an entry of the list of holds, which names a resource of its order.
func (a *ProductAudit) AddHold(h Hold, r Resource) {
	hold := entry(a.holds, h.OrderID)
	hold.resource, hold.other = r, []Hold{h}
}

func (a *ProductAudit) check() {
	a.checkUnits(KindProduct)
	for id, hold := range a.holds {
		if !slices.Equal(hold.orders, hold.other) {
			a.violated(hold.resource, "hold_mismatch", "order %q and the list of holds disagree on whether or when it expires", id)
		}
	}
}

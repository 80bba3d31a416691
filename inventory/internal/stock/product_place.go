package stock

import (
	"fmt"
	"slices"
	"time"
)

// PlaceOrder buys or holds all of its lines, or none.
type PlaceOrder struct {
	ID        string // for the order, if one is made
	UserID    string
	Reference string
	Lines     []Line
	Hold      time.Duration // zero confirms at once
	ClaimID   string

	// Replaces is the user's held order, which is cancelled if and only if this one
	// succeeds. Its units and its claim count as available.
	Replaces string

	// BasketMax, unless it is zero, is the longest that this hold and those that it replaces last in all.
	BasketMax time.Duration
}

func (c PlaceOrder) asAsked() Command {
	c.ID, c.BasketMax = "", 0
	return c
}

func (c PlaceOrder) needs() Needs {
	n := Needs{Records: append(KindProduct.Records(c.Replaces), KindCoupon.Records(c.ClaimID)...)}
	for _, item := range itemsOf(c.Lines) {
		use := unitsOf(item, c.UserID)
		n.Resources = append(n.Resources, use.Resource)
		if c.UserID != "" {
			n.Uses = append(n.Uses, use)
		}
	}
	return n
}

func (c PlaceOrder) apply(d *draft) Outcome {
	order := Order{
		ID: c.ID, Reference: c.Reference, Status: OrderConfirmed, UserID: c.UserID,
		Items: itemsOf(c.Lines), ClaimID: c.ClaimID, CreatedAt: d.now,
	}
	if c.Hold > 0 {
		order.Status, order.ExpiresAt = OrderHeld, d.now.Add(c.Hold)
	}

	var old Order
	if c.Replaces != "" {
		var refused Outcome
		if old, refused = d.liveHold(c.Replaces); old.UserID != c.UserID {
			return refuse(NotFound, "this user has no order %q", c.Replaces)
		} else if refused.Refusal != nil {
			return refused
		}
		if c.Hold > 0 && c.BasketMax > 0 {
			order.HeldSince, order.ExpiresAt = old.holdStart(), old.heldUntil(d.now, c.Hold, c.BasketMax)
		}
	}
	if refused := d.checkItems(order, old); refused.Refusal != nil {
		return refused
	}
	if c.ClaimID != "" {
		claim, refused := d.spendable(c.ClaimID, c.UserID, old)
		if refused.Refusal != nil {
			return refused
		}
		order.CouponID = claim.CouponID
	}

	// A product in both baskets changes once, by the difference.
	for _, item := range order.Items {
		d.move(item, order.share(item.ProductID).minus(old.share(item.ProductID)), EntryOrdered, order.ID)
	}
	if c.Replaces != "" {
		for _, item := range old.Items {
			if order.item(item.ProductID) < 0 {
				d.move(item, Counts{}.minus(old.share(item.ProductID)), EntryCancelled, old.ID)
			}
		}
		if old = old.settled(OrderCancelled); old.ClaimID == order.ClaimID {
			d.putOrder(old) // the claim goes straight to the new order
		} else {
			d.recordOrder(old)
		}
	}
	return Outcome{Order: d.recordOrder(order)}
}

// precedence picks the code of a refusal whose lines have several.
var precedence = []Code{NotFound, NotPublished, NotStarted, Ended, LimitReached, SoldOut}

// checkItems refuses an order that cannot be filled, even with the units of the
// hold that it replaces.
func (d *draft) checkItems(order, replaced Order) (refused Outcome) {
	for _, item := range order.Items {
		use := unitsOf(item, order.UserID)
		code, available, why := NotFound, int64(0), "does not exist"
		if g, ok := d.Goods[use.Resource]; ok {
			if g.PerUserLimit > 0 && order.UserID == "" {
				return invalid("user_id", "is required, because %v has a limit for each user", use.Resource)
			}
			freed := replaced.share(item.ProductID).Held
			g.Stock += freed
			code, available, why = g.obstacle(d.now, d.usage[use]-freed, item.Quantity)
		}
		if code != "" {
			refused = refused.withLine(item, code, available, why)
		}
	}
	return refused
}

// withLine adds a line that cannot be filled to the refusal of an order, or begins one.
func (o Outcome) withLine(item Item, code Code, available int64, why string) Outcome {
	switch {
	case o.Refusal == nil:
		o = refuse(code, "%v %s", item.resource(), why)
	case slices.Index(precedence, code) < slices.Index(precedence, o.Refusal.Code):
		o.Refusal.Code, o.Refusal.Detail = code, fmt.Sprintf("%v %s", item.resource(), why)
	}
	o.Refusal.Lines = append(o.Refusal.Lines, RefusedLine{ProductID: item.ProductID, Code: code, Requested: item.Quantity, Available: available})
	return o
}

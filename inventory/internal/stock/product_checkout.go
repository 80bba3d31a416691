package stock

import (
	"slices"
	"time"
)

// liveHold returns an order, and a refusal unless it is held and still in time.
func (d *draft) liveHold(id string) (Order, Outcome) {
	switch o, ok := d.order(id); {
	case !ok:
		return o, NoOrder(id)
	case o.lapsed(d.now):
		return o, refuse(HoldExpired, "the hold of order %q ran out at %s", id, o.ExpiresAt.Format(time.RFC3339))
	case o.Status != OrderHeld:
		return o, refuse(InvalidState, "order %q is %s, not held", id, o.Status)
	default:
		return o, Outcome{}
	}
}

// settled returns the order with a status that does not expire.
func (o Order) settled(status OrderStatus) Order {
	o.Status, o.ExpiresAt = status, time.Time{}
	return o
}

// Confirm sells a held order's units, even if the sale has since ended or been
// paused. Repeating it changes nothing.
type Confirm struct {
	OrderID string

	// Retake confirms a hold that has run out, if it could be placed again now.
	Retake bool
}

func (c Confirm) needs() Needs { return Needs{Records: KindProduct.Records(c.OrderID)} }

func (c Confirm) apply(d *draft) Outcome {
	switch o, refused := d.liveHold(c.OrderID); {
	case o.Status == OrderConfirmed:
		return Outcome{Order: &o}
	case c.Retake && o.lapsed(d.now):
		return d.retake(o)
	case refused.Refusal != nil:
		return refused
	default:
		return d.changeOrder(o, o.settled(OrderConfirmed), EntryConfirmed)
	}
}

// retake decides alike whether or not the hold has been swept up yet.
func (d *draft) retake(o Order) (refused Outcome) {
	for _, item := range o.Items {
		if code, available, why := d.obstacleToRetaking(o, item); code != "" {
			refused = refused.withLine(item, code, available, why)
		}
	}
	if refused.Refusal == nil && o.ClaimID != "" {
		_, refused = d.spendable(o.ClaimID, o.UserID, o)
	}
	if refused.Refusal != nil {
		return refused
	}
	return d.changeOrder(o, o.settled(OrderConfirmed), EntryConfirmed)
}

func (d *draft) obstacleToRetaking(o Order, item Item) (code Code, available int64, why string) {
	g, ok := d.Goods[item.resource()]
	switch {
	case !ok:
		return NotFound, 0, "does not exist"
	case g.PerUserLimit > 0 && o.UserID == "": // erased, or placed before the limit
		return LimitReached, 0, "has a limit for each user, and the order has no user"
	}
	unswept := o.share(item.ProductID).Held
	g.Stock += max(unswept-g.Shortfall, 0) // as the sweep would leave it
	return g.obstacle(d.now, d.usage[unitsOf(item, o.UserID)]-unswept, item.Quantity)
}

// Cancel gives back an order's claim, and those of its units that have not been
// returned. Repeating it changes nothing.
type Cancel struct {
	OrderID string

	// AllowConfirmed keeps a late cancel of an abandoned basket from reselling
	// goods that have been paid for.
	AllowConfirmed bool
}

func (c Cancel) needs() Needs { return Needs{Records: KindProduct.Records(c.OrderID)} }

func (c Cancel) apply(d *draft) Outcome {
	switch o, ok := d.order(c.OrderID); {
	case !ok:
		return NoOrder(c.OrderID)
	case !o.Live():
		return Outcome{Order: &o}
	case o.lapsed(d.now):
		return d.expire(o)
	case o.Status == OrderConfirmed && !c.AllowConfirmed:
		return refuse(InvalidState, "order %q is confirmed, and cancelling it takes allow_confirmed", o.ID)
	default:
		return d.changeOrder(o, o.settled(OrderCancelled), EntryCancelled)
	}
}

// holdStart returns the time from which the longest hold is measured.
func (o Order) holdStart() time.Time {
	if o.HeldSince.IsZero() {
		return o.CreatedAt
	}
	return o.HeldSince
}

// heldUntil returns when a live hold ends if it is to last for hold from now, and for no more than longest in all.
func (o Order) heldUntil(now time.Time, hold, longest time.Duration) time.Time {
	start := o.holdStart()
	longest = max(longest, o.ExpiresAt.Sub(start)) // it may have been lowered since
	return now.Add(min(hold, start.Add(longest).Sub(now)))
}

// Extend makes a hold last for Hold from now, but no more than Max from its start.
type Extend struct {
	OrderID string
	Hold    time.Duration
	Max     time.Duration
}

func (c Extend) asAsked() Command {
	c.Max = 0
	return c
}

func (c Extend) needs() Needs { return Needs{Records: KindProduct.Records(c.OrderID)} }

func (c Extend) apply(d *draft) Outcome {
	o, refused := d.liveHold(c.OrderID)
	if refused.Refusal != nil {
		return refused
	}
	o.ExpiresAt = o.heldUntil(d.now, c.Hold, c.Max)
	return Outcome{Order: d.putOrder(o)}
}

// Expire frees those of the orders whose holds have run out. It has no outcome.
type Expire struct {
	OrderIDs  []string
	Resources []Resource // all that they hang on
}

func (c Expire) needs() Needs {
	return Needs{Resources: c.Resources, Records: KindProduct.Records(c.OrderIDs...)}
}

func (c Expire) apply(d *draft) Outcome {
	for _, id := range c.OrderIDs {
		if o, _ := d.order(id); o.Status == OrderHeld && o.lapsed(d.now) && d.canFree(o) {
			d.expire(o)
		}
	}
	return Outcome{}
}

// canFree is false only if stored rows are damaged or gone. One such hold must not fail the
// command, and with it the expiry of all the others.
func (d *draft) canFree(o Order) bool {
	missing := func(r Resource) bool { return !d.Has(r) }
	short := func(item Item) bool { return d.Goods[item.resource()].Held < item.Quantity }
	return !slices.ContainsFunc(o.Resources(), missing) && !slices.ContainsFunc(o.Items, short)
}

func (d *draft) expire(o Order) Outcome {
	expired := o
	expired.Status = OrderExpired
	return d.changeOrder(o, expired, EntryExpired)
}

// Return takes back part of a confirmed order. Without Restock, the units stay sold.
type Return struct {
	OrderID string
	Lines   []Line
	Restock bool
}

func (c Return) needs() Needs { return Needs{Records: KindProduct.Records(c.OrderID)} }

func (c Return) apply(d *draft) Outcome {
	before, ok := d.order(c.OrderID)
	if !ok {
		return NoOrder(c.OrderID)
	}
	if before.Status != OrderConfirmed {
		return refuse(InvalidState, "order %q is %s, not confirmed", before.ID, before.Status)
	}
	after := before
	after.Items = slices.Clone(before.Items)
	for _, back := range itemsOf(c.Lines) {
		i := after.item(back.ProductID)
		if i < 0 {
			return refuse(InvalidState, "order %q has no %v", after.ID, back.resource())
		}
		item := &after.Items[i]
		if kept := item.Quantity - item.Returned; back.Quantity > kept {
			return refuse(InvalidState, "order %q has %d of %v left to return, not %d", after.ID, kept, item.resource(), back.Quantity)
		}
		item.Returned += back.Quantity
		if c.Restock {
			item.Restocked += back.Quantity
		}
	}
	return d.changeOrder(before, after, EntryReturned)
}

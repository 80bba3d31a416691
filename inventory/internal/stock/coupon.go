package stock

import "time"

// A ClaimStatus is where a claim stands.
type ClaimStatus string

// A claim is held and redeemed with its order, and claimed again if that ends. One that is
// claimed can be revoked, which is final.
const (
	ClaimClaimed  ClaimStatus = "claimed"
	ClaimHeld     ClaimStatus = "held"
	ClaimRedeemed ClaimStatus = "redeemed"
	ClaimRevoked  ClaimStatus = "revoked"
)

// A Claim is one unit of a coupon that a user has taken. The coupon counts it as
// sold, unless it is revoked and restocked.
type Claim struct {
	ID        string      `json:"id"`
	CouponID  string      `json:"coupon_id"`
	UserID    string      `json:"user_id"`
	Status    ClaimStatus `json:"status" enum:"claimed,held,redeemed,revoked"`
	OrderID   string      `json:"order_id,omitzero" doc:"The order that holds it or spent it."`
	Restocked bool        `json:"restocked,omitzero" doc:"Whether revoking it put its unit back in stock."`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at,omitzero" doc:"The time of its latest event."`
}

func (d *draft) claim(id string) (Claim, bool) { return latest(d.loaded.Claims, d.Claims, id) }

func (d *draft) putClaim(c Claim) *Claim {
	before, _ := d.claim(c.ID)
	if what := c.since(before); what != "" {
		c.UpdatedAt = d.now
		data := EventData{CouponID: c.CouponID, Status: string(c.Status), Counts: []Tally{{ID: c.CouponID}}}
		d.announce(Event{Type: what, Subject: c.ID, Data: data, counted: KindCoupon})
	}
	return put(d.usage, d.loaded.Claims, d.Claims, c.ID, c)
}

// since returns what has happened to the claim, if anything has.
func (c Claim) since(before Claim) EventType {
	switch {
	case c.Status == before.Status && c.OrderID == before.OrderID:
		return ""
	case c.Status == ClaimClaimed && before.Status != "":
		return "claim.released"
	}
	return EventType("claim." + c.Status)
}

// Resources returns the one that the claim hangs on.
func (c Claim) Resources() []Resource { return []Resource{KindCoupon.Resource(c.CouponID)} }

// AddTo adds what the claim counts against its user's limit, times n. A revoked claim counts
// too, or whoever lost one for abuse could claim the next.
func (c Claim) AddTo(usage Usage, n int64) { usage[claimsOf(c.CouponID, c.UserID)] += n }

func claimsOf(couponID, userID string) Use {
	return Use{Resource: KindCoupon.Resource(couponID), Measure: ClaimsOfUser, Of: userID}
}

// spendable returns a claim, and a refusal unless the user can spend it now. It may be held by
// the order that is giving way.
func (d *draft) spendable(id, userID string, givingWay Order) (Claim, Outcome) {
	c, _ := d.claim(id)
	free := c.Status == ClaimClaimed || c.Status == ClaimHeld && c.OrderID == givingWay.ID
	switch until := d.Goods[KindCoupon.Resource(c.CouponID)].RedeemUntil; {
	case !free || c.UserID != userID || userID == "": // an erased user's claim is nobody's
		return c, refuse(ClaimUnavailable, "claim %q is not this user's, or is already held, redeemed or revoked", id)
	case !until.IsZero() && !d.now.Before(until):
		return c, refuse(ClaimExpired, "claim %q could be redeemed until %s", id, until.Format(time.RFC3339))
	default:
		return c, Outcome{}
	}
}

// in returns the claim as its order leaves it.
func (c Claim) in(o Order) Claim {
	switch o.Status {
	case OrderHeld:
		c.Status, c.OrderID = ClaimHeld, o.ID
	case OrderConfirmed:
		c.Status, c.OrderID = ClaimRedeemed, o.ID
	case OrderCancelled, OrderExpired:
		c.Status, c.OrderID = ClaimClaimed, ""
	}
	return c
}

func noClaim(id string) Outcome { return refuse(NotFound, "there is no claim %q", id) }

// ClaimCoupon takes one unit of a coupon for a user.
type ClaimCoupon struct {
	ID       string // for the claim, if one is made
	CouponID string
	UserID   string
	Category string // if set, the coupon must have it
}

func (c ClaimCoupon) asAsked() Command {
	c.ID = ""
	return c
}

func (c ClaimCoupon) needs() Needs {
	use := claimsOf(c.CouponID, c.UserID)
	return Needs{Resources: []Resource{use.Resource}, Uses: []Use{use}}
}

func (c ClaimCoupon) apply(d *draft) Outcome {
	use := claimsOf(c.CouponID, c.UserID)
	coupon, ok := d.Goods[use.Resource]
	if !ok {
		return absent(use.Resource)
	}
	if c.Category != "" && c.Category != coupon.Category {
		return refuse(NotFound, "there is no %v in category %q", use.Resource, c.Category)
	}
	if code, _, why := coupon.obstacle(d.now, d.usage[use], 1); code != "" {
		return refuse(code, "%v %s", use.Resource, why)
	}
	d.postGoods(coupon, Entry{Resource: use.Resource, Kind: EntryClaimed, Change: Counts{Stock: -1, Sold: 1}, RecordID: c.ID})
	return Outcome{Claim: d.putClaim(Claim{ID: c.ID, CouponID: c.CouponID, UserID: c.UserID, Status: ClaimClaimed, CreatedAt: d.now})}
}

// Redeem spends a claim outside any order.
type Redeem struct {
	ClaimID string
	UserID  string
}

func (c Redeem) needs() Needs { return Needs{Records: KindCoupon.Records(c.ClaimID)} }

func (c Redeem) apply(d *draft) Outcome {
	if _, ok := d.claim(c.ClaimID); !ok {
		return noClaim(c.ClaimID)
	}
	claim, refused := d.spendable(c.ClaimID, c.UserID, Order{})
	if refused.Refusal != nil {
		return refused
	}
	claim.Status = ClaimRedeemed
	return Outcome{Claim: d.putClaim(claim)}
}

// Revoke takes back a claim that has not been spent. Without Restock, its unit stays sold.
// Repeating it changes nothing.
type Revoke struct {
	ClaimID string
	Restock bool
	Reason  string
}

func (c Revoke) needs() Needs { return Needs{Records: KindCoupon.Records(c.ClaimID)} }

func (c Revoke) apply(d *draft) Outcome {
	claim, ok := d.claim(c.ClaimID)
	r := KindCoupon.Resource(claim.CouponID)
	switch {
	case !ok:
		return noClaim(c.ClaimID)
	case claim.Status == ClaimRevoked:
		return Outcome{Claim: &claim}
	case claim.Status != ClaimClaimed:
		return refuse(InvalidState, "claim %q is %s, so it cannot be revoked", claim.ID, claim.Status)
	case !d.Has(r): // deleted by hand, which the audit reports
		return absent(r)
	}
	// There is an entry even if no count changes, to keep who did it and why.
	entry := Entry{Resource: r, Kind: EntryRevoked, RecordID: claim.ID, Reason: c.Reason}
	if c.Restock {
		entry.Change = Counts{Stock: 1, Sold: -1}
	}
	d.postGoods(d.Goods[r], entry)
	claim.Status, claim.Restocked = ClaimRevoked, c.Restock
	return Outcome{Claim: d.putClaim(claim)}
}

package stock

import "time"

// A ClaimStatus is where a claim stands.
type ClaimStatus string

// A claim is held and redeemed with its order, and claimed again if that ends.
const (
	ClaimClaimed  ClaimStatus = "claimed"
	ClaimHeld     ClaimStatus = "held"
	ClaimRedeemed ClaimStatus = "redeemed"
)

// A Claim is one unit of a coupon that a user has taken. The coupon counts it as
// sold, whatever becomes of it.
type Claim struct {
	ID        string      `json:"id"`
	CouponID  string      `json:"coupon_id"`
	UserID    string      `json:"user_id"`
	Status    ClaimStatus `json:"status" enum:"claimed,held,redeemed"`
	OrderID   string      `json:"order_id,omitzero" doc:"The order that holds it or spent it."`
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

// AddTo adds what the claim counts against its user's limit, times n.
func (c Claim) AddTo(usage Usage, n int64) { usage[claimsOf(c.CouponID, c.UserID)] += n }

func claimsOf(couponID, userID string) Use {
	return Use{Resource: KindCoupon.Resource(couponID), Measure: ClaimsOfUser, Of: userID}
}

func (c Claim) spendableBy(userID string) bool { return c.UserID == userID && c.Status == ClaimClaimed }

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

func claimUnavailable(id string) Outcome {
	return refuse(ClaimUnavailable, "claim %q is not this user's, or is already held or redeemed", id)
}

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
	claim, ok := d.claim(c.ClaimID)
	if !ok {
		return refuse(NotFound, "there is no claim %q", c.ClaimID)
	}
	if !claim.spendableBy(c.UserID) {
		return claimUnavailable(c.ClaimID)
	}
	claim.Status = ClaimRedeemed
	return Outcome{Claim: d.putClaim(claim)}
}

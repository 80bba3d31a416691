package stock

import (
	"fmt"
	"slices"
	"strings"
)

// A spend is the tie between a claim and an order.
type spend struct {
	OrderID, UserID string
	Status          ClaimStatus
}

func spendsInWords(spends []spend) string {
	if len(spends) == 0 {
		return "in no order"
	}
	words := make([]string, len(spends))
	for i, s := range spends {
		words[i] = fmt.Sprintf("%s in order %q of user %q", s.Status, s.OrderID, s.UserID)
	}
	return strings.Join(words, " and ")
}

// A CouponAudit is the part of an audit that takes claims and the orders that spend them.
type CouponAudit struct {
	*Audit
	spending map[string]*agreement[spend] // by claim
}

// Coupons adds that part to the audit.
func (a *Audit) Coupons() *CouponAudit {
	part := &CouponAudit{Audit: a, spending: map[string]*agreement[spend]{}}
	a.checks = append(a.checks, part.check)
	return part
}

// AddClaim counts a claim.
func (a *CouponAudit) AddClaim(c Claim) {
	r := KindCoupon.Resource(c.CouponID)
	if !c.Restocked {
		a.addRecord(r, Counts{Sold: 1})
	}
	if c.OrderID != "" || c.Status == ClaimHeld {
		tie := entry(a.spending, c.ID)
		tie.resource, tie.other = r, []spend{{c.OrderID, c.UserID, c.Status}}
	}
}

// AddSpender counts an order that may have a claim.
func (a *CouponAudit) AddSpender(o Order) {
	if o.ClaimID != "" && o.Live() {
		tie := entry(a.spending, o.ClaimID)
		tie.resource, tie.orders = KindCoupon.Resource(o.CouponID), append(tie.orders, spend{o.ID, o.UserID, Claim{}.in(o).Status})
	}
}

func (a *CouponAudit) check() {
	a.checkUnits(KindCoupon)
	for id, tie := range a.spending {
		if !slices.Equal(tie.orders, tie.other) {
			a.violated(tie.resource, "claim_mismatch", "claim %q says that it is %s, but the live orders say that it is %s",
				id, spendsInWords(tie.other), spendsInWords(tie.orders))
		}
	}
}

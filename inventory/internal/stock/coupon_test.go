package stock_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"
)

// giveClaim gives ann the claim cl, which is the one unit of coupon c.
func (s *shop) giveClaim(t *testing.T) {
	t.Helper()
	s.want(t, ok, stock.CreateGoods{Resource: "coupon/c", Settings: stock.Settings{Published: true, PerUserLimit: 1}, Stock: 1})
	s.want(t, ok, stock.ClaimCoupon{ID: "cl", CouponID: "c", UserID: "ann"})
}

func TestAfterRedeemUntilOnlyALiveHoldSpendsAClaim(t *testing.T) {
	s := newBasket(t)
	s.want(t, ok, stock.EditGoods{Resource: "coupon/c", RedeemUntil: new(s.Now)})
	order := stock.PlaceOrder{ID: "p", UserID: "ann", Lines: []stock.Line{b(1)}, ClaimID: "cl", Replaces: "o"}
	s.want(t, stock.ClaimExpired, order)
	s.want(t, ok, stock.Confirm{OrderID: "o"})
	s.want(t, ok, stock.Cancel{OrderID: "o", AllowConfirmed: true})

	order.Replaces = ""
	s.want(t, stock.ClaimExpired, order)
	s.want(t, stock.ClaimExpired, stock.Redeem{ClaimID: "cl", UserID: "ann"})
	s.want(t, stock.ClaimUnavailable, stock.Redeem{ClaimID: "cl", UserID: "bob"})
	s.want(t, ok, stock.EditGoods{Resource: "coupon/c", RedeemUntil: new(s.Now.Add(time.Millisecond))})
	s.want(t, ok, stock.Redeem{ClaimID: "cl", UserID: "ann"})
}

func TestARevokedClaimIsNeverSpentAndStillCountsForItsUser(t *testing.T) {
	for restock, want := range map[bool]stock.Counts{false: {Sold: 1}, true: {Stock: 1}} {
		s := newBasket(t)
		revoke := stock.Revoke{ClaimID: "cl", Restock: restock}
		s.want(t, stock.InvalidState, revoke)
		s.want(t, ok, stock.Confirm{OrderID: "o"})
		s.want(t, stock.InvalidState, revoke)
		s.want(t, ok, stock.Cancel{OrderID: "o", AllowConfirmed: true})

		s.want(t, ok, revoke)
		must.Equal(t, "a repeat's restocked", s.want(t, ok, stock.Revoke{ClaimID: "cl", Restock: !restock}).Claim.Restocked, restock)
		s.want(t, stock.ClaimUnavailable, stock.Redeem{ClaimID: "cl", UserID: "ann"})
		s.want(t, stock.ClaimUnavailable, stock.PlaceOrder{ID: "p", UserID: "ann", Lines: []stock.Line{b(1)}, ClaimID: "cl"})
		s.want(t, stock.LimitReached, stock.ClaimCoupon{ID: "next", CouponID: "c", UserID: "ann"})
		s.wantCounts(t, "coupon/c", want)
	}
}

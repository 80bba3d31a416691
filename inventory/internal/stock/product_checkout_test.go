package stock_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"
)

var retake = stock.Confirm{OrderID: "o", Retake: true}

// newBasket returns a shop where ann's order o holds, for a minute, her claim cl, both units of a, and one of b's five.
func newBasket(t *testing.T) *shop {
	t.Helper()
	s := newShop()
	s.want(t, ok, create("a", 2))
	s.want(t, ok, create("b", 5))
	s.giveClaim(t)
	s.want(t, ok, stock.PlaceOrder{ID: "o", UserID: "ann", Lines: []stock.Line{a(2), b(1)}, ClaimID: "cl", Hold: time.Minute})
	return s
}

func (s *shop) wantCounts(t *testing.T, r stock.Resource, want stock.Counts) {
	t.Helper()
	must.Equal(t, string(r), s.Goods[r].Counts, want)
	must.Match(t, "violations", s.audit(), []stock.Violation{})
}

// wantRetake also wants all of the order to be sold, or else nothing to change.
func (s *shop) wantRetake(t *testing.T, want stock.Code) {
	t.Helper()
	order, claim, entries := s.Orders["o"], s.Claims["cl"], len(s.entries)
	if s.want(t, want, retake); want != ok {
		must.Match(t, "the order", s.Orders["o"], order)
		must.Match(t, "the claim", s.Claims["cl"], claim)
		must.Equal(t, "ledger entries", len(s.entries), entries)
		return
	}
	must.Equal(t, "a repeat", s.want(t, ok, retake).Order.Status, stock.OrderConfirmed)
	must.Equal(t, "ledger entries", len(s.entries), entries+2)
	must.Equal(t, "the claim", s.Claims["cl"].Status, stock.ClaimRedeemed)
	s.wantCounts(t, "product/a", stock.Counts{Sold: 2})
}

func TestARetakeIsDecidedAlikeWhetherSweptOrNot(t *testing.T) {
	end := newShop().Now.Add(time.Minute)
	limit, erase := stock.EditGoods{Resource: "product/b", PerUserLimit: new(int64(1))}, stock.Erase{UserID: "ann", OrderIDs: []string{"o"}}
	for name, c := range map[string]struct {
		meanwhile []stock.Command
		want      stock.Code
	}{
		"nothing happened":      {nil, ok},
		"just within the limit": {[]stock.Command{limit}, ok},
		"over the limit":        {[]stock.Command{stock.PlaceOrder{ID: "p", UserID: "ann", Lines: []stock.Line{b(1)}}, limit}, stock.LimitReached},
		"paused":                {[]stock.Command{stock.EditGoods{Resource: "product/b", Published: new(false)}}, stock.NotPublished},
		"ended":                 {[]stock.Command{stock.EditGoods{Resource: "product/b", EndsAt: &end}}, stock.Ended},
		"the claim expired":     {[]stock.Command{stock.EditGoods{Resource: "coupon/c", RedeemUntil: &end}}, stock.ClaimExpired},
		"erased":                {[]stock.Command{erase, stock.Erase{UserID: "ann", ClaimIDs: []string{"cl"}}}, stock.ClaimUnavailable},
		"erased, with a limit":  {[]stock.Command{erase, limit}, stock.LimitReached},
	} {
		for state, swept := range map[string][]string{"swept": {"o"}, "not swept": nil} {
			t.Run(name+", "+state, func(t *testing.T) {
				s := newBasket(t)
				s.Now = end
				s.want(t, ok, stock.Expire{OrderIDs: swept})
				for _, cmd := range c.meanwhile {
					s.want(t, ok, cmd)
				}
				s.wantRetake(t, c.want)
			})
		}
	}
}

func TestARetakeGetsNothingThatHasGoneElsewhere(t *testing.T) {
	for want, commands := range map[stock.Code][]stock.Command{
		stock.SoldOut: {buy(a(1))},
		stock.ClaimUnavailable: {
			stock.Redeem{ClaimID: "cl", UserID: "ann"},
			stock.Revoke{ClaimID: "cl"},
			stock.PlaceOrder{ID: "p", UserID: "ann", Lines: []stock.Line{b(1)}, ClaimID: "cl", Hold: time.Minute},
		},
	} {
		for _, cmd := range commands {
			s := newBasket(t)
			s.Now = s.Now.Add(time.Minute)
			s.want(t, ok, stock.Expire{OrderIDs: []string{"o"}})
			s.want(t, ok, cmd)
			s.wantRetake(t, want)
		}
	}
}

func TestAnOrderThatWasGivenUpIsNotRetaken(t *testing.T) {
	for _, cmd := range []stock.Command{stock.Cancel{OrderID: "o"}, stock.PlaceOrder{ID: "p", UserID: "ann", Lines: []stock.Line{b(1)}, Replaces: "o"}} {
		s := newBasket(t)
		s.want(t, ok, cmd)
		s.Now = s.Now.Add(time.Minute)
		s.wantRetake(t, stock.InvalidState)
	}
}

func TestRetakeConfirmsALiveHoldOfAPausedSale(t *testing.T) {
	s := newBasket(t)
	s.want(t, ok, stock.EditGoods{Resource: "product/a", Published: new(false)})
	s.wantRetake(t, ok)
}

func TestABasketsHoldsShareOneLongestTimeOnlyIfAsked(t *testing.T) {
	s := newBasket(t)
	start := s.Now
	replace := func(id, old string, basketMax time.Duration) time.Duration {
		t.Helper()
		s.Now = s.Now.Add(30 * time.Second)
		cmd := stock.PlaceOrder{ID: id, UserID: "ann", Lines: []stock.Line{a(1)}, Hold: time.Minute, Replaces: old, BasketMax: basketMax}
		return s.want(t, ok, cmd).Order.ExpiresAt.Sub(start)
	}
	const longest = 100 * time.Second
	must.Equal(t, "the second hold's end", replace("p", "o", longest), 90*time.Second)
	must.Equal(t, "the third hold's end", replace("q", "p", longest), longest)
	extended := s.want(t, ok, stock.Extend{OrderID: "q", Hold: time.Minute, Max: longest}).Order
	must.Equal(t, "its end, extended", extended.ExpiresAt.Sub(start), longest)
	must.Equal(t, "the end under a lowered cap", replace("r", "q", time.Second), longest)

	s.Now = s.Now.Add(-30 * time.Second)
	must.Equal(t, "the end without a cap", replace("s", "r", 0), 150*time.Second)
}

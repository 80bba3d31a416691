//go:build !short

package console

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

func TestAClerkCreatesLowersAndCountsAndSeesWhatRunsOut(t *testing.T) {
	s := newSite(t, 1, keys)
	b := open(t, s.replicas[0], "")
	b.signIn(clerkSecret)

	b.fill(".tools .primary", "Mug"+kb.Tab+" kettle "+kb.Tab+"12"+kb.Enter)
	b.dismiss("Another product already has that id.")
	b.fill(".tools .primary", "Mug"+kb.Tab+" mug "+kb.Tab+"12"+kb.Enter)
	b.sees(cell("mug", "Available"), "12")
	b.counts(labelled("Pause mug"), 0)

	b.fill(labelled("Lower mug"), "13"+kb.Enter)
	b.dismiss("That is more than the 12 available")
	b.fill(labelled("Lower mug"), "4"+kb.Enter)
	b.sees(cell("mug", "Status"), "Few left")

	s.order("", 20, 600)
	b.fill(labelled("Count kettle"), "90")
	s.sell(3)
	b.sees(cell("kettle", "Sold"), "3")
	b.types(kb.Enter)
	b.sees(cell("kettle", "Available"), "67") // 90, less the 20 held and the 3 sold meanwhile

	b.choose("Nearly")
	b.sees("tbody", "MugmugFew left800RestockLowerCount")
	b.types(kb.Home)
	b.fill(labelled("Count kettle"), "15"+kb.Enter)
	b.sees("#toast", "Counted Kettle: 5 short.")
	b.choose(kb.End)
	b.counts("tbody tr", 1)
	b.sees(cell("kettle", "Status"), "Sold out5 short")
}

func TestAnOrderIsFoundByItsIDOrReferenceAndReturnedOrCancelled(t *testing.T) {
	s := newSite(t, 1)
	s.order("A-1", 5, 0)
	hold := s.order("A-2", 2, 600)
	b := open(t, s.replicas[0], "#orders")

	b.focusIsOn("[type=search]")
	b.types("A-1")
	b.sees(".order a", "Kettle")
	b.fill(labelled("Return from order A-1"), "2"+kb.Tab+"Y")
	b.confirm()
	b.sees(cell("kettle", "Back on sale"), "2")
	must.Equal(t, "the stock", s.kettle().Stock, 95)

	b.do(chromedp.Focus(chromedp.CSS("[type=search]")))
	b.types(kb.Escape + " " + hold + " ")
	b.press(labelled("Cancel order A-2"))
	_, err := s.ConfirmOrder(t.Context(), hold)
	must.OK(t, err)
	b.confirm()
	b.dismiss("It has just been confirmed")
	b.sees(".order .badge", "Confirmed")
	b.press(labelled("Cancel order A-2"))
	b.confirm()
	b.sees(".order .badge", "Cancelled")
	b.counts(".order button", 0)
	must.Equal(t, "the stock", s.kettle().Stock, 97)
}

func TestTheLedgerIsFilteredAndSaysWhoPaused(t *testing.T) {
	s := newSite(t, 1, keys)
	s.sell(2)
	_, err := s.Products().Edit(t.Context(), "kettle", inventory.GoodsEdit{Published: new(false)})
	must.OK(t, err)
	b := open(t, s.replicas[0], "#products?id=kettle")
	b.signIn(clerkSecret)
	b.fill(labelled("Restock kettle"), "5"+kb.Enter)
	b.counts("tbody tr", 5)

	b.choose("Pauses")
	b.counts("tbody tr", 1)
	b.sees(".kind", "Paused")
	b.sees(".when small", "by boss")

	b.types(kb.Home)
	b.counts("tbody tr", 5)
	b.tabTo("[name=by]")
	b.types("carl")
	b.sees("tbody tr:only-child .kind", "Stock added")

	b.types(kb.Escape)
	b.press("tbody a")
	b.sees(".order a", "Kettle")
	b.counts(".order button", 0) // which a stock key may not press
}

func TestACouponsLedgerIsFilteredToRevokedClaims(t *testing.T) {
	s := newSite(t, 1)
	must.Get(s.Coupons().Create(t.Context(), inventory.NewGoods{ID: "spring", Name: "Spring", Stock: 5, PerUserLimit: 1}))
	claim := must.Get(s.ClaimCoupon(t.Context(), "spring", inventory.NewClaim{UserID: "ada"}))
	must.Get(s.RevokeClaim(t.Context(), claim.ID, inventory.Revocation{Reason: "resold"}))
	b := open(t, s.replicas[0], "#coupons?id=spring")

	b.counts("tbody tr", 3)
	b.choose("Revoked")
	b.sees("tbody tr:only-child [data-title=Change]", "Revokedresold")
}

//go:build !short

package console

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestProductsArePagedSearchedAndShownAsTextOnAPhone(t *testing.T) {
	s := newSite(t, 1)
	for i := range 35 {
		s.add(fmt.Sprintf("cup-%02d", i), "Cup")
	}
	s.add("z/"+markup, markup)
	b := open(t, s.replicas[0], "")
	b.counts("tbody tr", 25)
	b.fitsAPhone()

	b.do(chromedp.Focus(chromedp.CSS(next)))
	b.types(kb.Enter)
	b.counts("tbody tr", 12)
	b.await(`(({top, bottom}) => top >= 0 && bottom < innerHeight)(document.querySelector("tbody tr").getBoundingClientRect())`)
	b.types(kb.Tab)
	b.focusIsOn("tbody tr:first-child a")
	b.do(chromedp.Reload())
	b.sees(".pager span", "Page 2")
	b.sees("tbody a", markup)
	b.fitsAPhone()

	b.tabTo("[type=search]")
	b.types(" cup-1 ")
	b.counts("tbody tr", 10)
	b.types(kb.Backspace + "x")
	b.sees(".empty strong", "No id begins with “cup-1x”")
	b.types(kb.Escape + "z/<")
	b.counts("tbody tr", 1)

	b.press("tbody a")
	b.sees("h1", markup)
	b.do(chromedp.Reload())
	b.sees(".kind", "Created")
	b.counts("main script, main img", 0)

	b.press(".back")
	b.await(`document.querySelector("[type=search]")?.value === "z/<"`)
}

func TestTheSearchAndTheWeekSurviveAReloadAndGoAtSignOut(t *testing.T) {
	s := newSite(t, 1, keys)
	s.addClinic(0)
	b := open(t, s.replicas[0], "#calendars?q=cli")
	b.signIn(reviewerSecret)
	b.await(`document.querySelector("[type=search]")?.value === "cli"`)

	b.press("tbody a")
	b.counts(".day", 7)
	b.tabTo("[type=date]")
	b.types("01072041")
	b.counts(`.day:first-child[data-key="2041-01-07"]`, 1)
	b.press(".steps button:last-child")
	b.types(kb.Enter)
	b.counts(`.day:first-child[data-key="2041-01-21"]`, 1)
	b.do(chromedp.Reload())
	b.counts(`.day:first-child[data-key="2041-01-21"]`, 1)
	b.press(".steps button")
	b.counts(`.day:first-child[data-key="2041-01-14"]`, 1)

	b.press("#caller button")
	b.focusIsOn("[name=secret]")
	b.await(`location.hash === "" && sessionStorage.length + localStorage.length === 0`)
	b.signIn(adminSecret)
	b.sees("nav [aria-current]", "Products")
	b.await("navigation.canGoForward || (window.wentBack ??= (history.back(), false))")
	b.await(`location.hash === "#products"`)
}

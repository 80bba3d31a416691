//go:build !short

package console

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/must"
)

func TestASaleOnAnotherReplicaMovesTheNumbers(t *testing.T) {
	s := newSite(t, 2)
	b := open(t, s.replicas[0], "")
	b.sees(cell("kettle", "Available"), "100")
	b.sees(".stat", "Last minute0")

	s.sell(25)
	b.sees(cell("kettle", "Available"), "75")
	b.sees(cell("kettle", "Sold"), "25")
	b.sees(".stat", "Last minute25")
	b.await(`[...document.querySelectorAll(".bars i")].some(bar => bar.offsetHeight > 0)`)

	b.press(`a[href="#products?id=kettle"]`)
	b.sees("h1", "Kettle")
	b.sees("tbody tr:first-child .key", "75")
	b.do(chromedp.Focus(chromedp.CSS(next)))
	b.types(kb.Enter)
	b.sees("tbody tr:last-child .kind", "Created")

	b.press(`a[href="#audit"]`)
	b.press("main button.primary")
	b.sees(".empty strong", "Everything adds up")
}

func TestAnAdminRestocksAndPausesByKeyboardDuringASale(t *testing.T) {
	s := newSite(t, 1)
	b := open(t, s.replicas[0], "")

	b.press(labelled("Restock kettle"))
	b.focusIsOn("[name=units]")
	b.types("4")
	s.sell(1)
	b.sees(cell("kettle", "Available"), "99") // a poll, in the middle of the number
	b.types("0" + kb.Tab + "delivery" + kb.Enter)
	b.sees(cell("kettle", "Available"), "139")
	b.focusIsOn(labelled("Restock kettle"))

	s.add("apron", "Apron") // a row above the one in focus
	b.counts("tbody tr", 2)
	b.types(kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	b.focusIsOn("dialog.ready .primary")
	b.types(kb.Enter)
	b.sees(cell("kettle", "Status"), "Paused")
	b.focusIsOn(labelled("Resume kettle"))
	b.await(`getComputedStyle(document.activeElement).outlineStyle === "solid"`)

	if kettle, err := s.Products().Get(t.Context(), "kettle"); err != nil || kettle.Published || kettle.Stock != 139 {
		t.Errorf("the kettle is %+v (%v), want it paused with 139", kettle, err)
	}
}

func TestTheHolderOfALockAndItsWaiterAreShown(t *testing.T) {
	s := newSite(t, 1, "--request-timeout", patience.String())
	const owner = "inventory-production-7d9f8c6b5d-x2x4q.warehouse.internal:31337"
	locker, err := backend.Open(backend.Config{Backend: "file", Dir: s.dir + "/locks", Namespace: backend.DefaultNamespace, TTL: time.Minute})
	must.OK(t, err)
	defer locker.Close()
	lease, err := locker.AcquireRequest(t.Context(), lock.Request{Names: []string{"product/kettle"}, Owner: owner, Wait: patience})
	must.OK(t, err)
	b := open(t, s.replicas[0], "")
	b.sees(`[data-key="product/kettle"] .good + .owner`, owner)
	b.fitsAPhone()
	b.await(`[...document.querySelectorAll(".locks, .owner")].every(e => e.scrollWidth <= e.clientWidth)`)

	b.press(labelled("Restock kettle"))
	b.types("1" + kb.Enter)
	b.sees(`[data-key="product/kettle"] .plain`, "Waits")
	must.OK(t, lease.Release(t.Context()))
	b.sees(".empty strong", "No lock is held right now")
}

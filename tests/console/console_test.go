//go:build !short

package console

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	adminSecret    = "the-secret-of-the-admin"
	reviewerSecret = "the-secret-of-the-clerk"
	markup         = `<script>document.title="run"</script><img src=x>`
)

// A site is replicas on one database, with 100 kettles. Its client calls the last
// replica, and browsers the first.
type site struct {
	*shop.Client
	t        *testing.T
	replicas cluster.Group
	dir      string
}

func newSite(t *testing.T, replicas int, flags ...string) site {
	t.Helper()
	started := stack.ForTest(t, stack.Plan{Replicas: replicas, Flags: flags})
	s := site{shop.NewClientAs(adminSecret, started.Addrs[replicas-1]), t, started.Replicas, started.Dir}
	s.add("kettle", "Kettle")
	return s
}

func (s site) add(id, name string) {
	s.t.Helper()
	_, err := s.Products().Create(s.t.Context(), inventory.NewGoods{ID: id, Name: name, Stock: 100})
	must.OK(s.t, err)
}

func (s site) sell(orders int) {
	s.t.Helper()
	for range orders {
		_, err := s.PlaceOrder(s.t.Context(), inventory.NewOrder{Items: []inventory.Line{{ProductID: "kettle", Quantity: 1}}})
		must.OK(s.t, err)
	}
}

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
	b.press(".pager button:last-child")
	b.sees("tbody tr:last-child .kind", "created")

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
	b.types(kb.Tab + kb.Enter)
	b.focusIsOn("dialog .primary")
	b.types(kb.Enter)
	b.sees(cell("kettle", "Status"), "Paused")
	b.focusIsOn(labelled("Resume kettle"))
	b.await(`getComputedStyle(document.activeElement).outlineStyle === "solid"`)

	if kettle, err := s.Products().Get(t.Context(), "kettle"); err != nil || kettle.Published || kettle.Stock != 139 {
		t.Errorf("the kettle is %+v (%v), want it paused with 139", kettle, err)
	}
}

func TestARestockWhoseAnswerIsLostAppliesOnceAndAnOutageShows(t *testing.T) {
	s := newSite(t, 1, "--strategy", "optimistic")
	b := open(t, s.replicas[0], "")
	b.sees(".empty p", "The optimistic strategy takes no distributed locks.")

	b.await(`((real, posts = 0) => window.fetch = async (path, init) => {
		if (init.method !== "POST" || ++posts > 2) return real(path, init);
		if (posts === 2) return Response.json({detail: "slow down"}, {status: 429});
		await real(path, init);
		throw new TypeError("the connection broke");
	})(window.fetch)`)
	b.press(labelled("Restock kettle"))
	b.types("5" + kb.Enter)
	b.sees("dialog .primary", "Try again")
	b.sees("dialog [type=button]", "Close")
	b.types(kb.Enter)
	b.await(`document.querySelector("dialog .problem").textContent.includes("Slow down")`)
	b.types(kb.Enter)
	b.counts("dialog", 0)
	if kettle, err := s.Products().Get(t.Context(), "kettle"); err != nil || kettle.Stock != 105 {
		t.Errorf("the kettle is %+v (%v), want 105", kettle, err)
	}
	b.sees(cell("kettle", "Available"), "105")

	s.replicas[0].Kill()
	b.sees("#link", "Offline")
	b.sees(".stale "+cell("kettle", "Available"), "105")
	must.OK(t, s.replicas[0].Start(t.Context()))
	b.sees("#link", "Live")
	b.counts(".stale, .problem", 0)
}

func TestProductsArePagedSearchedAndShownAsTextOnAPhone(t *testing.T) {
	s := newSite(t, 1)
	for i := range 25 {
		s.add(fmt.Sprintf("cup-%02d", i), "Cup")
	}
	s.add("z/"+markup, markup)
	b := open(t, s.replicas[0], "")
	b.do(chromedp.EmulateViewport(375, 700))

	b.counts("tbody tr", 25)
	b.do(chromedp.Focus(chromedp.CSS(".pager button:last-child")))
	b.types(kb.Enter)
	b.counts("tbody tr", 2)
	b.sees("tbody a", markup)
	b.await("document.documentElement.scrollWidth <= 375")

	b.do(chromedp.Focus(chromedp.CSS("[type=search]")))
	b.types("cup-1")
	b.counts("tbody tr", 10)
	b.types("x")
	b.sees(".empty strong", "No id begins with “cup-1x”")
	b.types(kb.Escape + "z/<")
	b.counts("tbody tr", 1)

	b.press("tbody a")
	b.sees("h1", markup)
	b.sees(".kind", "created")
	b.counts("main script, main img", 0)

	b.press(".back")
	b.await(`document.querySelector("[type=search]")?.value === "z/<"`)
}

func TestTheHolderOfALockAndItsWaiterAreShown(t *testing.T) {
	s := newSite(t, 1, "--request-timeout", patience.String())
	locker, err := backend.Open(backend.Config{Backend: "file", Dir: s.dir + "/locks", Namespace: backend.DefaultNamespace, TTL: time.Minute})
	must.OK(t, err)
	defer locker.Close()
	lease, err := locker.AcquireRequest(t.Context(), lock.Request{Names: []string{"product/kettle"}, Owner: "stocktake", Wait: patience})
	must.OK(t, err)
	b := open(t, s.replicas[0], "")
	b.sees(`[data-key="product/kettle"] .good + .owner`, "stocktake")

	b.press(labelled("Restock kettle"))
	b.types("1" + kb.Enter)
	b.sees(`[data-key="product/kettle"] .plain`, "Waits")
	must.OK(t, lease.Release(t.Context()))
	b.sees(".empty strong", "No lock is held right now")
}

func TestAReviewerSignsInAndDecidesBookings(t *testing.T) {
	s := newSite(t, 1, "--api-keys", "boss "+adminSecret+" admin, clerk "+reviewerSecret+" reviewer")
	_, err := s.CreateCalendar(t.Context(), "clinic", inventory.Schedule{
		TimeZone: "UTC", ReviewStages: new(1), Slots: []inventory.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: 3}},
	})
	must.OK(t, err)
	date, bookings := time.Now().UTC().AddDate(0, 0, 2).Format(time.DateOnly), map[inventory.Status]string{}
	for user, status := range map[string]inventory.Status{"ada": inventory.Approved, "lin": inventory.Rejected} {
		booking, err := s.Book(t.Context(), "clinic", inventory.NewBooking{UserID: user, Date: date, SlotID: "am", Details: json.RawMessage(map[string]string{"ada": `"<b>x</b>"`, "lin": "110101199003071237"}[user])})
		must.OK(t, err)
		bookings[status] = booking.ID
	}
	b := open(t, s.replicas[0], "")

	b.focusIsOn("[name=secret]")
	b.types("x" + kb.Enter)
	b.sees(".problem", "That is not the secret of any key.")
	b.types(kb.Backspace + reviewerSecret + kb.Enter)
	b.sees("nav", "CalendarsReviews")
	b.do(chromedp.Reload())

	b.press(`a[href="#reviews"]`)
	b.sees("[data-title=Details]", "<b>x</b>")
	b.sees("[data-title=Details]", "110101199003071237")
	for i, label := range []string{"Approve the booking of ada", "Reject the booking of lin"} {
		b.press(labelled(label))
		b.types("seen" + kb.Enter)
		b.counts("dialog", 0)
		b.counts("tbody tr", 1-i)
	}
	b.sees(".empty strong", "Nothing awaits review")
	for status, id := range bookings {
		if got, err := s.Booking(t.Context(), id); err != nil || got.Status != status || got.Reviews[0].Reviewer != "clerk" {
			t.Errorf("got %+v (%v), want it %s by clerk", got, err, status)
		}
	}

	b.press(`a[href="#calendars"]`)
	b.sees("tbody small", "UTC")
	b.press(`a[href="#calendars?id=clinic"]`)
	b.sees(fmt.Sprintf("[data-key=%q] strong", date), "2 free")

	b.press("#caller button")
	b.focusIsOn("[name=secret]")
	b.await("sessionStorage.length + localStorage.length === 0")
}

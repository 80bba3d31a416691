package inventoryclient_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func all[T any](items iter.Seq2[T, error]) (found []T) {
	for item, err := range items {
		found = append(found, must.Get(item, err))
	}
	return found
}

func connect(urls ...string) *inventory.Client {
	return must.Get(inventory.New(inventory.Config{URLs: urls}))
}

// oddID must be escaped wherever it goes.
const oddID = "a/b +%?&"

var oneUnit = inventory.NewOrder{UserID: "u", Items: []inventory.Line{{ProductID: oddID, Quantity: 1}}}

// startShop returns the URL of a real inventory with 1,000 of one product.
func startShop(t *testing.T) string {
	t.Helper()
	t.Parallel()
	base := "http://" + must.Get(cluster.ForTest(t).Inventory(t.Context(), 1))[0].Addr
	must.Get(connect(base).Products().Create(t.Context(), inventory.NewGoods{ID: oddID, Name: "x", Stock: 1000}))
	return base
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// lossy passes requests on, and then hangs up in place of the answer.
func lossy(t *testing.T, base string, lost func()) string {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(base)))
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		lost()
		panic(http.ErrAbortHandler)
	})
}

func want[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLostAnswersAreRetriedAndApplyOnce(t *testing.T) {
	base := startShop(t)
	badGateway := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) })
	client := connect(lossy(t, base, func() {}), badGateway, base+"/")
	for range 3 { // each starts at another URL
		must.Get(client.PlaceOrder(t.Context(), oneUnit))
	}
	want(t, must.Get(client.Products().Get(t.Context(), oddID)).Sold, 3)
}

func TestCallThatRunsOutOfTimeSaysWhetherItMayHaveApplied(t *testing.T) {
	base := startShop(t)
	ctx, giveUp := context.WithCancel(t.Context())
	_, err := connect(lossy(t, base, giveUp)).PlaceOrder(ctx, oneUnit)
	unsettled, ok := errors.AsType[*inventory.UnsettledError](err)
	if !ok || !errors.Is(err, inventory.ErrOutcomeUnknown) || !errors.Is(err, context.Canceled) || errors.Is(err, inventory.ErrUnavailable) {
		t.Fatalf("got %v, want the outcome unknown", err)
	}
	client := connect(base)
	must.Get(client.PlaceOrder(t.Context(), oneUnit, inventory.WithKey(unsettled.Key)))
	want(t, must.Get(client.Products().Get(t.Context(), oddID)).Sold, 1)

	busy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		http.Error(w, `{"code":"busy"}`, http.StatusServiceUnavailable)
	})
	_, err = must.Get(inventory.New(inventory.Config{URLs: []string{busy}, Timeout: 3 * time.Second})).PlaceOrder(t.Context(), oneUnit)
	if !errors.Is(err, inventory.ErrBusy) || errors.Is(err, inventory.ErrOutcomeUnknown) {
		t.Errorf("got %v, want busy", err)
	}
}

func TestProxysAnswerIsNotTakenForTheServices(t *testing.T) {
	base := startShop(t)
	moved := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, base+"/v1/orders", http.StatusMovedPermanently)
	})
	_, err := connect(moved).PlaceOrder(t.Context(), oneUnit)
	if answer, ok := errors.AsType[*inventory.Error](err); !ok || !strings.Contains(answer.Detail, base) {
		t.Errorf("got %v, want the redirect named", err)
	}

	// The first attempt goes to the second URL.
	_, err = connect(serve(t, http.NotFound), lossy(t, base, func() {})).PlaceOrder(t.Context(), oneUnit)
	must.Is(t, err, inventory.ErrOutcomeUnknown)
}

func TestRefusalsCanBeToldApart(t *testing.T) {
	client, key := connect(startShop(t)), inventory.WithKey(` "odd\ key `)
	_, err := client.PlaceOrder(t.Context(), inventory.NewOrder{Items: []inventory.Line{{ProductID: oddID, Quantity: 1001}}}, key)
	refusal, ok := errors.AsType[*inventory.Error](err)
	if !ok || !errors.Is(err, inventory.ErrSoldOut) || errors.Is(err, inventory.ErrLimitReached) {
		t.Fatalf("got %v, want sold out", err)
	}
	want(t, refusal.Lines[0], inventory.RefusedLine{ProductID: oddID, Code: inventory.ErrSoldOut, Requested: 1001, Available: 1000})

	second := func(_ *inventory.Order, err error) error { return err }
	for code, err := range map[inventory.Code]error{
		inventory.ErrIdempotencyMismatch: second(client.PlaceOrder(t.Context(), oneUnit, key)),
		inventory.ErrInvalid:             second(client.PlaceOrder(t.Context(), oneUnit, inventory.WithKey("a\nb"))),
		inventory.ErrNotFound:            second(client.ConfirmOrder(t.Context(), "nothing")),
	} {
		want(t, errors.Is(err, code), true)
	}
}

func TestListsFollowTheirCursors(t *testing.T) {
	client := connect(startShop(t))
	var buyers errgroup.Group
	buyers.SetLimit(50)
	for range 501 {
		buyers.Go(func() error { _, err := client.PlaceOrder(t.Context(), oneUnit); return err })
	}
	want(t, buyers.Wait(), nil)
	want(t, len(all(client.Orders(t.Context(), inventory.OrderFilter{ProductID: oddID}))), 501)
	want(t, all(client.Products().Ledger(t.Context(), oddID))[501].Stock, 499)
	want(t, len(all(client.Products().List(t.Context(), oddID, "nothing"))), 1)
}

func TestSearchesSendTheirFilters(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	products := client.Products()
	must.Get(products.Create(ctx, inventory.NewGoods{ID: "gone", Name: "Gone"}))
	must.Get(products.Edit(ctx, "gone", inventory.GoodsEdit{Published: new(false)}))
	want(t, all(products.Search(ctx, inventory.GoodsFilter{StockAtMost: new(int64(0))}))[0].ID, "gone")
	want(t, len(all(products.Search(ctx, inventory.GoodsFilter{Prefix: "go"}))), 1)
	want(t, len(all(products.Search(ctx, inventory.GoodsFilter{Shortfall: true}))), 0)

	want(t, all(products.SearchLedger(ctx, "gone", inventory.LedgerFilter{After: 1}))[0].Reason, "paused")
	want(t, all(products.SearchLedger(ctx, "gone", inventory.LedgerFilter{Kinds: []string{"ordered", "edited"}}))[0].Version, 2)
	want(t, len(all(products.SearchLedger(ctx, "gone", inventory.LedgerFilter{Actor: "nobody"}))), 0)
	want(t, all(products.SearchLedger(ctx, "gone", inventory.LedgerFilter{NewestFirst: true}))[0].Version, 2)
}

func TestAPageThatEndsEarlyIsNotTakenForTheLast(t *testing.T) {
	const bookings = 140 // fewer than a page's limit, and more than its 2 MiB
	ctx, client := t.Context(), connect(startShop(t))
	slots := []inventory.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: bookings}}
	must.Get(client.CreateCalendar(ctx, oddID, inventory.Schedule{TimeZone: "UTC", Slots: slots}))
	large := inventory.NewBooking{
		UserID: "u", Date: time.Now().AddDate(0, 0, 5).Format(time.DateOnly), SlotID: "am",
		Details: []byte(`"` + strings.Repeat("x", 16_000) + `"`),
	}
	var bookers errgroup.Group
	bookers.SetLimit(50)
	for range bookings {
		bookers.Go(func() error { _, err := client.Book(ctx, oddID, large); return err })
	}
	want(t, bookers.Wait(), nil)
	want(t, len(all(client.Bookings(ctx, inventory.BookingFilter{}))), bookings)
}

func TestAuditsOfOneResourceAndOfAPage(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	want(t, must.Get(client.AuditResource(ctx, "product/"+oddID)).OK, true)
	for resource, code := range map[string]inventory.Code{"coupon/" + oddID: inventory.ErrNotFound, "": inventory.ErrInvalid} {
		_, err := client.AuditResource(ctx, resource)
		want(t, errors.Is(err, code), true)
	}

	must.Get(client.Coupons().Create(ctx, inventory.NewGoods{ID: oddID, Name: "x", Stock: 1, PerUserLimit: 1}))
	first := must.Get(client.AuditPage(ctx, "", 1))
	want(t, first.OK && first.NextCursor != "", true)
	last := must.Get(client.AuditPage(ctx, first.NextCursor, 1))
	want(t, last.OK && last.NextCursor == "", true)
}

func TestCheckoutAndCouponCalls(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	end := time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)
	must.Get(client.Products().Edit(ctx, oddID, inventory.GoodsEdit{EndsAt: inventory.Set(end), PerUserLimit: inventory.Set[int64](1)}))
	edited := must.Get(client.Products().Edit(ctx, oddID, inventory.GoodsEdit{PerUserLimit: inventory.Clear[int64]()}))
	want(t, fmt.Sprint(edited.EndsAt, edited.PerUserLimit), fmt.Sprint(end, 0))
	want(t, must.Get(client.Products().Adjust(ctx, oddID, inventory.Adjustment{Set: new(int64(5)), ExpectedVersion: edited.Version})).Stock, 5)

	must.Get(client.Coupons().Create(ctx, inventory.NewGoods{ID: oddID, Name: "x", Stock: 1, PerUserLimit: 1, Category: "tea"}))
	claim := must.Get(client.ClaimCoupon(ctx, oddID, inventory.NewClaim{UserID: "u", Category: "tea"}))
	order := must.Get(client.PlaceOrder(ctx, inventory.NewOrder{UserID: "u", Items: oneUnit.Items, HoldSeconds: 60, ClaimID: claim.ID}))
	want(t, must.Get(client.ExtendHold(ctx, order.ID, 600)).ExpiresAt.After(order.ExpiresAt), true)
	want(t, must.Get(client.ConfirmOrder(ctx, order.ID)).Status, inventory.Confirmed)
	want(t, must.Get(client.Claim(ctx, claim.ID)).OrderID, order.ID)
	want(t, must.Get(client.ReturnItems(ctx, order.ID, inventory.Return{Items: oneUnit.Items, Restock: true})).Items[0].Restocked, 1)
	must.Get(client.CancelOrder(ctx, order.ID))
	want(t, must.Get(client.Order(ctx, order.ID)).Status, inventory.Cancelled)
	must.Get(client.RedeemClaim(ctx, claim.ID, "u"))
	want(t, all(client.Claims(ctx, inventory.ClaimFilter{UserID: "u"}))[0].Status, inventory.Redeemed)
	want(t, must.Get(client.Audit(ctx)).OK, true)
}

func TestBookingCalls(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	day := time.Now().AddDate(0, 0, 5)
	date, slots := day.Format(time.DateOnly), []inventory.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: 2}}
	must.Get(client.CreateCalendar(ctx, oddID, inventory.Schedule{TimeZone: "Europe/London", Slots: slots}))
	must.Get(client.EditCalendar(ctx, oddID, inventory.Schedule{ReviewStages: new(1)}))
	booking := must.Get(client.Book(ctx, oddID, inventory.NewBooking{UserID: "u", Date: date, SlotID: "am"}))
	must.Get(client.ReviewBooking(ctx, booking.ID, inventory.Review{Stage: 1, Decision: inventory.Approve, Reviewer: "ann"}))
	want(t, must.Get(client.Booking(ctx, booking.ID)).Reviews[0].Reviewer, "ann")
	want(t, must.Get(client.Day(ctx, oddID, date)).Slots[0].Remaining, 1)

	holidays := inventory.Holidays{Year: day.Year(), Days: []inventory.Holiday{{Name: "x", Date: date, IsOffDay: true}}}
	want(t, must.Get(client.SetHolidays(ctx, oddID, holidays)).AffectedBookings, 1)
	want(t, must.Get(client.Calendar(ctx, oddID)).Holidays[day.Year()][0], holidays.Days[0])
	want(t, len(all(client.Calendars(ctx))), 1)
	must.Get(client.CancelBooking(ctx, booking.ID))
	want(t, all(client.Bookings(ctx, inventory.BookingFilter{CalendarID: oddID, Date: date}))[0].Status, inventory.Cancelled)
}

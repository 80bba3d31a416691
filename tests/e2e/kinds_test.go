//go:build !short

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

// everyKind is what holds, coupons and bookings promise.
var everyKind = []promise{
	{"a raced hold ends in exactly one way", racedHoldsEndOnce},
	{"holds expire after a restart, and beside a locked product", holdsExpire},
	{"a coupon is claimed within its limits and spent once", couponsKeepTheirLimits},
	{"retakes and new buyers share the stock", retakesAndNewBuyersShareTheStock},
	{"a claim is revoked or redeemed, but not both", aClaimIsRevokedOrRedeemedButNotBoth},
	{"a subsidy office is never overbooked", officeKeepsItsLimits},
	{"of the moves into one last place, one wins and the rest stay put", racedMovesLoseNoPlace},
	{"a booking is stranded, moved and completed", bookingLivesItsWholeLife},
	{"an erasure leaves no trace of the user, and every answer", erasureLeavesNoTrace},
}

// lockedHolds is what holds promise where a product's lock can block them.
var lockedHolds = []promise{{"many holds on a blocked product delay no other", manyBlockedHoldsDelayNoOther}}

// race makes n calls at once, and counts their refusals by code. Success is "".
func race[T any](t *testing.T, n int, call func(i int) (*T, error)) (won []*T, codes map[inventory.Code]int) {
	t.Helper()
	var mu sync.Mutex
	var calls sync.WaitGroup
	codes = map[inventory.Code]int{}
	for i := range n {
		calls.Go(func() {
			result, err := call(i)
			code, _ := errors.AsType[inventory.Code](err)
			mu.Lock()
			defer mu.Unlock()
			if codes[code]++; err == nil {
				won = append(won, result)
			}
		})
	}
	calls.Wait()
	return won, codes
}

// wantWinners races n calls, of which all but winners must get one refusal.
func wantWinners[T any](t *testing.T, n, winners int, refusal inventory.Code, call func(i int) (*T, error)) []*T {
	t.Helper()
	won, got := race(t, n, call)
	want := map[inventory.Code]int{"": winners}
	want[refusal] += n - winners
	maps.DeleteFunc(want, func(_ inventory.Code, count int) bool { return count == 0 })
	if len(won) != winners || !maps.Equal(got, want) {
		t.Fatalf("got answers %v, want %v", got, want)
	}
	return won
}

func wantCleanAudit(t *testing.T, d *deployment) {
	t.Helper()
	if audit, err := d.Client.Audit(t.Context()); err != nil || !audit.OK {
		t.Errorf("audit: %+v, %v", audit, err)
	}
}

func counts(t *testing.T, shelf inventory.Shelf, id string) inventory.Counts {
	t.Helper()
	goods, err := shelf.Get(t.Context(), id)
	must.OK(t, err)
	return goods.Counts
}

func hold(t *testing.T, d *deployment, productID string, seconds int64) (*inventory.Order, error) {
	t.Helper()
	return d.Client.PlaceOrder(t.Context(), inventory.NewOrder{Items: []inventory.Line{{ProductID: productID, Quantity: 1}}, HoldSeconds: seconds})
}

func racedHoldsEndOnce(t *testing.T, d *deployment) {
	const holds = 90
	id := newProduct(t, d.Client, holds)
	orders := wantWinners(t, holds, holds, "", func(int) (*inventory.Order, error) { return hold(t, d, id, 3) })

	// Each order gets two confirms and two cancels, at a moment from well before its
	// end to just after. The sweeps of three replicas are the expiry.
	told := make([]inventory.Status, 4*holds)
	race(t, len(told), func(i int) (*inventory.Order, error) {
		order, send := orders[i/4], d.Client.ConfirmOrder
		if (i+i/4)%2 == 0 {
			send = d.Client.CancelHold
		}
		time.Sleep(time.Until(order.ExpiresAt.Add(time.Duration(i/4-holds*9/10) * 25 * time.Millisecond)))
		answer, err := send(t.Context(), order.ID)
		switch {
		case err == nil:
			told[i] = answer.Status
		case errors.Is(err, inventory.ErrHoldExpired):
			told[i] = inventory.Expired
		case !errors.Is(err, inventory.ErrInvalidState): // the other kind of call won
			t.Error(err)
		}
		return answer, err
	})

	ended := map[inventory.Status]int64{}
	for i, order := range orders {
		final, err := d.Client.Order(t.Context(), order.ID)
		must.OK(t, err)
		ended[final.Status]++
		agreeing := 0
		for _, status := range told[4*i : 4*i+4] {
			if status == final.Status {
				agreeing++
			} else if status != "" {
				t.Errorf("order %s is %s, but a caller was told %s", order.ID, final.Status, status)
			}
		}
		if agreeing < 2 {
			t.Errorf("order %s is %s, but its callers were told %q", order.ID, final.Status, told[4*i:4*i+4])
		}
	}
	t.Log("the holds ended as", ended)
	sold := ended[inventory.Confirmed]
	if sold == 0 || ended[inventory.Cancelled] == 0 || ended[inventory.Expired] == 0 || ended[inventory.Held] > 0 {
		t.Errorf("the holds ended as %v, want some in each of the three ways", ended)
	}
	must.Equal(t, "the product", counts(t, d.Client.Products(), id), inventory.Counts{Stock: holds - sold, Sold: sold})
	wantCleanAudit(t, d)
}

func holdsExpire(t *testing.T, d *deployment) {
	blocked, free := newProduct(t, d.Client, 1), newProduct(t, d.Client, 1)
	_, err := hold(t, d, blocked, 2)
	must.OK(t, err)
	release := func(context.Context) error { return nil }
	if d.locker != nil {
		outside, err := d.locker.Acquire(t.Context(), "product/"+blocked)
		must.OK(t, err)
		release = outside.Release
	}
	order, err := hold(t, d, free, 2)
	must.OK(t, err)
	for _, replica := range d.Replicas {
		_, err := replica.Stop(t.Context())
		must.OK(t, err)
	}
	must.OK(t, d.Replicas.Start(t.Context()))

	time.Sleep(time.Until(order.ExpiresAt))
	wantPromptExpiry(t, d, free, time.Now())
	must.OK(t, release(t.Context()))
	wantPromptExpiry(t, d, blocked, time.Now())
	wantCleanAudit(t, d)
}

func manyBlockedHoldsDelayNoOther(t *testing.T, d *deployment) {
	const baskets = 600
	gift, free := newProduct(t, d.Client, baskets), newProduct(t, d.Client, 1)
	ends := time.Now().Add(10 * time.Second)
	wantWinners(t, baskets, baskets, "", func(int) (*inventory.Order, error) {
		own, err := d.Client.Products().Create(t.Context(), inventory.NewGoods{ID: rand.Text(), Name: "x", Stock: 1})
		if err != nil {
			return nil, err
		}
		return d.Client.PlaceOrder(t.Context(), inventory.NewOrder{
			Items: []inventory.Line{{ProductID: gift, Quantity: 1}, {ProductID: own.ID, Quantity: 1}}, HoldSeconds: max(int64(time.Until(ends).Seconds()), 1),
		})
	})
	outside, err := d.locker.Acquire(t.Context(), "product/"+gift)
	must.OK(t, err)
	time.Sleep(time.Until(ends))

	order, err := hold(t, d, free, 2)
	must.OK(t, err)
	wantPromptExpiry(t, d, free, order.ExpiresAt)
	must.OK(t, outside.Release(t.Context()))
	must.Await(t, "the blocked holds to expire", func() bool { return counts(t, d.Client.Products(), gift).Held == 0 })
	wantCleanAudit(t, d)
}

// wantPromptExpiry waits for the one unit of a product to be on sale again.
func wantPromptExpiry(t *testing.T, d *deployment, id string, due time.Time) {
	t.Helper()
	must.Await(t, "the hold to expire", func() bool { return counts(t, d.Client.Products(), id) == inventory.Counts{Stock: 1} })
	// The ledger has the moment itself, without the time that it took to look.
	for entry, err := range d.Client.Products().Ledger(t.Context(), id) {
		must.OK(t, err)
		if late := entry.At.Sub(due); late > 2*time.Second {
			t.Errorf("a hold was %s %v late", entry.Kind, late)
		}
	}
}

func couponsKeepTheirLimits(t *testing.T, d *deployment) {
	newCoupon := func() string {
		coupon, err := d.Client.Coupons().Create(t.Context(), inventory.NewGoods{ID: rand.Text(), Name: "x", Stock: 100, PerUserLimit: 1})
		must.OK(t, err)
		return coupon.ID
	}
	coupon, user := newCoupon(), rand.Text()
	claim := wantWinners(t, 100, 1, inventory.ErrLimitReached, func(int) (*inventory.Claim, error) {
		return d.Client.ClaimCoupon(t.Context(), coupon, inventory.NewClaim{UserID: user})
	})[0]

	// The two baskets share no product, so only the coupon's lock is between them.
	products := []string{newProduct(t, d.Client, 1), newProduct(t, d.Client, 1)}
	order := wantWinners(t, 2, 1, inventory.ErrClaimUnavailable, func(i int) (*inventory.Order, error) {
		return d.Client.PlaceOrder(t.Context(), inventory.NewOrder{UserID: user, ClaimID: claim.ID, Items: []inventory.Line{{ProductID: products[i], Quantity: 1}}})
	})[0]
	if spent, err := d.Client.Claim(t.Context(), claim.ID); err != nil || spent.Status != inventory.Redeemed || spent.OrderID != order.ID {
		t.Errorf("the claim is %+v (%v), want it redeemed by order %s", spent, err, order.ID)
	}

	coupon = newCoupon()
	wantWinners(t, 2000, 100, inventory.ErrSoldOut, func(i int) (*inventory.Claim, error) {
		return d.Client.ClaimCoupon(t.Context(), coupon, inventory.NewClaim{UserID: fmt.Sprint("user", i)})
	})
	must.Equal(t, "the coupon", counts(t, d.Client.Coupons(), coupon), inventory.Counts{Sold: 100})
	wantCleanAudit(t, d)
}

// newOffice returns a calendar, and the dates of a Monday to Sunday at least a week
// away. The Wednesday is a holiday.
func newOffice(t *testing.T, d *deployment) (id string, week []string) {
	t.Helper()
	schedule := inventory.Schedule{
		TimeZone: "Asia/Shanghai", LeadDays: new(3), ClosedWeekdays: []string{"saturday", "sunday"},
		MaxPendingPerUser: inventory.Set[int64](3), ReviewStages: new(2),
	}
	for hour := 10; hour < 15; hour++ {
		schedule.Slots = append(schedule.Slots, inventory.Slot{ID: fmt.Sprint(hour), Start: fmt.Sprint(hour, ":00"), End: fmt.Sprint(hour+1, ":00"), Capacity: 50})
	}
	office, err := d.Client.CreateCalendar(t.Context(), rand.Text(), schedule)
	must.OK(t, err)

	today := time.Now()
	for day := range 7 {
		week = append(week, today.AddDate(0, 0, 15-int(today.Weekday())+day).Format(time.DateOnly))
	}
	for _, year := range []int{today.Year(), today.Year() + 1} {
		holidays := inventory.Holidays{Year: year, Days: []inventory.Holiday{{Name: "x", Date: fmt.Sprint(year, "-07-01")}}}
		if strings.HasPrefix(week[2], fmt.Sprint(year)) {
			holidays.Days[0] = inventory.Holiday{Name: "holiday", Date: week[2], IsOffDay: true}
		}
		_, err := d.Client.SetHolidays(t.Context(), office.ID, holidays)
		must.OK(t, err)
	}
	return office.ID, week
}

func officeKeepsItsLimits(t *testing.T, d *deployment) {
	office, week := newOffice(t, d)
	book := func(user, date string, hour int, vin string) (*inventory.Booking, error) {
		return d.Client.Book(t.Context(), office, inventory.NewBooking{UserID: user, Date: date, SlotID: fmt.Sprint(hour), UniqueKey: vin})
	}
	wantWinners(t, 3, 0, inventory.ErrClosed, func(i int) (*inventory.Booking, error) { return book("early", week[[]int{2, 5, 6}[i]], 10, "") })
	booked := wantWinners(t, 300, 50, inventory.ErrSoldOut, func(i int) (*inventory.Booking, error) {
		return book(fmt.Sprint("user", i), week[0], 10, fmt.Sprint("VIN", i))
	})
	wantWinners(t, 10, 3, inventory.ErrLimitReached, func(i int) (*inventory.Booking, error) {
		return book("keen", week[3+i%2], 10+i/2, fmt.Sprint("KEEN", i))
	})
	wantWinners(t, 10, 1, inventory.ErrDuplicateKey, func(i int) (*inventory.Booking, error) {
		const vin = "LSVABCDEFGH000001"
		return book(fmt.Sprint("owner", i), week[1], 10+i%5, strings.ToLower(vin[:i])+vin[i:]+strings.Repeat(" ", i%2))
	})

	for stage, decision := range []inventory.Decision{inventory.Approve, inventory.Reject} {
		wantWinners(t, 6, 1, inventory.ErrInvalidState, func(i int) (*inventory.Booking, error) {
			return d.Client.ReviewBooking(t.Context(), booked[0].ID, inventory.Review{Stage: stage + 1, Decision: decision, Reviewer: fmt.Sprint("desk", i)})
		})
	}
	wantWinners(t, 6, 6, "", func(int) (*inventory.Booking, error) { return d.Client.CancelBooking(t.Context(), booked[1].ID) })
	wantWinners(t, 20, 2, inventory.ErrSoldOut, func(i int) (*inventory.Booking, error) { return book(fmt.Sprint("late", i), week[0], 10, "") })
	wantCleanAudit(t, d)
}

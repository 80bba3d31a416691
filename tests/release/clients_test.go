//go:build !short

package release

import (
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const novel = "novel"

var (
	record     = regexp.MustCompile(`\{("[a-z])`) // as a map by year is not
	enumerated = regexp.MustCompile(`"(status|mode|kind|decision)":"[a-z_]+"|"(code)":"(sold_out|closed)"`)
)

// fromTheFuture returns the URL of a proxy that gives each object of an answer a new
// field, and each enum a new value.
func fromTheFuture(t *testing.T, replica *cluster.Process) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: replica.Addr})
	proxy.ModifyResponse = func(res *http.Response) error {
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		text := enumerated.ReplaceAllString(string(body), `"$1$2":"`+novel+`"`)
		res.Body = io.NopCloser(strings.NewReader(record.ReplaceAllString(text, `{"gained":[{"a":1}],$1`)))
		res.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

// listed returns the first of a list, all of which must be readable.
func listed[T any](t *testing.T, list iter.Seq2[T, error]) T {
	t.Helper()
	all, err := shop.Collect(list)
	must.OK(t, err)
	if all == nil {
		t.Fatal("the list is empty")
	}
	return all[0]
}

func TestTheInventoryClientTakesNewFieldsAndValues(t *testing.T) {
	t.Parallel()
	ctx, replica := t.Context(), start(t, cluster.ForTest(t).Inventory)
	h := &history{caller: call(t, replica), name: "shop", day: inDays(7)}
	h.products()
	h.coupons()
	h.calendars()
	client, err := inventoryclient.New(inventoryclient.Config{URLs: []string{fromTheFuture(t, replica)}})
	must.OK(t, err)

	listed(t, client.Products().List(ctx))
	listed(t, client.Calendars(ctx))
	_, err = client.Audit(ctx)
	must.OK(t, err)
	day, err := client.Day(ctx, "shop-hall", h.day)
	must.OK(t, err)
	for what, got := range map[string]string{
		"a day's code":       string(day.Code),
		"an entry's kind":    listed(t, client.Products().Ledger(ctx, "shop-lamp")).Kind,
		"an order's status":  string(listed(t, client.Orders(ctx, inventoryclient.OrderFilter{})).Status),
		"a claim's status":   string(listed(t, client.Claims(ctx, inventoryclient.ClaimFilter{})).Status),
		"a booking's status": string(listed(t, client.Bookings(ctx, inventoryclient.BookingFilter{})).Status),
	} {
		must.Equal(t, what, got, novel)
	}
	_, err = client.PlaceOrder(ctx, inventoryclient.NewOrder{Items: []inventoryclient.Line{{ProductID: "shop-LAMP", Quantity: 1}}})
	must.Is(t, err, inventoryclient.Code(novel))
}

func TestTheLockClientTakesNewFieldsAndValues(t *testing.T) {
	t.Parallel()
	driver, err := httplock.New(httplock.Config{URLs: []string{fromTheFuture(t, start(t, cluster.ForTest(t).Lockd))}})
	must.OK(t, err)
	ctx, locker := t.Context(), lock.New(driver, lock.Options{TTL: time.Hour})
	defer locker.Close()

	lease, err := locker.Acquire(ctx, "a")
	must.OK(t, err)
	must.OK(t, lease.Renew(ctx))
	_, err = locker.TryAcquire(ctx, "a")
	must.Is(t, err, lock.ErrHeld)
	locks, err := locker.List(ctx, "")
	if must.OK(t, err); len(locks) != 1 || locks[0].Holders[0].Mode != novel {
		t.Errorf("the locks are %+v, want one whose mode is %q", locks, novel)
	}
	must.OK(t, lease.Release(ctx))
}

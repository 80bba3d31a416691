//go:build !short

package overload

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const crowd = 256

// BenchmarkHoldsFallingDue fails if a buyer waits over a second while a product's holds expire.
func BenchmarkHoldsFallingDue(b *testing.B) {
	for _, holds := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(holds), func(b *testing.B) {
			r := deploy(b, 3)
			sale := shop.Sale{Client: r.Client}
			for b.Loop() {
				b.StopTimer()
				r.repeat(b, holds, crowd, http.StatusCreated, "POST /v1/orders", `{"items":[{"product_id":"`+product+`","quantity":1}],"hold_seconds":900}`)
				time.Sleep(time.Until(r.makeAllHoldsDue(b, holds)))
				b.StartTimer()
				for held := holds; held > 0; {
					must.OK(b, sale.Buy(b.Context(), shop.One(product)))
					counts, err := r.Client.Product(b.Context(), product)
					must.OK(b, err)
					held = counts.Held
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-until-on-sale")
			b.ReportMetric(sale.Slowest().Seconds()*1000, "ms-slowest-buyer")
			if sale.Slowest() > time.Second || sale.Tally().SoldOut > 0 {
				b.Errorf("a buyer waited %v, and buyers were told %+v", sale.Slowest(), sale.Tally())
			}
		})
	}
}

// makeAllHoldsDue gives every hold the same end, which the API cannot, and returns it.
func (r deployment) makeAllHoldsDue(b *testing.B, holds int) time.Time {
	db, err := sql.Open("mysql", r.Plan.DSN)
	must.OK(b, err)
	defer db.Close()
	due := time.Now().Add(2*time.Second + time.Duration(holds)*150*time.Microsecond)
	for _, statement := range []string{"UPDATE orders SET expires_ms = ? WHERE status = 'held'", "UPDATE holds SET expires_ms = ?"} {
		_, err := db.ExecContext(b.Context(), statement, due.UnixMilli())
		must.OK(b, err)
	}
	if time.Now().After(due) {
		b.Fatal("the holds fell due while they were being changed")
	}
	return due
}

// BenchmarkSaleBesideARegular sells a product with a per-user limit to a crowd, while a user
// with a long history of another product keeps buying too. The history should make no difference.
func BenchmarkSaleBesideARegular(b *testing.B) {
	const orders = 20_000
	order := func(user, product string) string {
		return fmt.Sprintf(`{"user_id":%q,"items":[{"product_id":%q,"quantity":1}]}`, user, product)
	}
	for _, history := range []int{0, 1000, 10_000} {
		b.Run(strconv.Itoa(history), func(b *testing.B) {
			r := deploy(b, 3)
			r.repeat(b, history, crowd, http.StatusCreated, "POST /v1/orders", order("regular", product))
			r.repeat(b, 1, 1, http.StatusCreated, "POST /v1/products", `{"id":"drop","name":"Drop","stock":1000000000,"per_user_limit":1000}`)
			var arrived atomic.Int64
			buy := func(ctx context.Context, product string) error {
				user := rand.Text()
				if arrived.Add(1)%(crowd/4) == 0 { // which is about once in a batch
					user = "regular"
				}
				_, err := r.Client.Do(ctx, shop.Route("POST /v1/orders", order(user, product)))
				return err
			}
			for b.Loop() {
				must.OK(b, shop.Crowd(b.Context(), crowd, shop.Times(orders, "drop"), buy))
			}
			counts, err := r.Client.Product(b.Context(), "drop")
			must.OK(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(counts.Sold)/b.Elapsed().Seconds(), "sold/s")
		})
	}
}

// BenchmarkPagesOfLargeBookings asks for the longest page of bookings with the largest details,
// from sixteen readers at once, and fails if the replica needs more memory than under overload.
func BenchmarkPagesOfLargeBookings(b *testing.B) {
	const readers = 16
	booking := fmt.Sprintf(`{"user_id":"u","date":%q,"slot_id":"all","details":%q}`,
		time.Now().AddDate(0, 0, 7).Format(time.DateOnly), strings.Repeat("x", 16<<10-2))
	for _, bookings := range []int{100, 1000} {
		b.Run(strconv.Itoa(bookings), func(b *testing.B) {
			r := deploy(b, 1)
			r.repeat(b, 1, 1, http.StatusCreated, "POST /v1/calendars", `{"id":"k","time_zone":"UTC","slots":[{"id":"all","start":"09:00","end":"17:00","capacity":1000}]}`)
			r.repeat(b, bookings, 4, http.StatusCreated, "POST /v1/calendars/k/bookings", booking)
			for b.Loop() {
				r.repeat(b, readers, readers, http.StatusOK, "GET /v1/bookings?limit=1000", "")
			}
			memory, err := r.Replicas[0].PeakMiB()
			must.OK(b, err)
			b.ReportMetric(memory, "MiB")
			if memory >= maxMiB {
				b.Errorf("the replica took %.0f MiB", memory)
			}
		})
	}
}

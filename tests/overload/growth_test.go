//go:build !short

package overload

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/shop"
)

const crowd = 256

// BenchmarkHoldsFallingDue fails if a buyer waits over a second while a product's holds expire.
func BenchmarkHoldsFallingDue(b *testing.B) {
	for _, holds := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(holds), func(b *testing.B) {
			r := deploy(b, 3)
			var slowest time.Duration
			for b.Loop() {
				b.StopTimer()
				r.create(b, holds, crowd, "/v1/orders", `{"items":[{"product_id":"`+product+`","quantity":1}],"hold_seconds":900}`)
				time.Sleep(time.Until(r.makeAllHoldsDue(b, holds)))
				b.StartTimer()
				for held := holds; held > 0; {
					began := time.Now()
					answer, err := r.client.Buy(b.Context(), rand.Text(), shop.Item{ProductID: product, Quantity: 1})
					check(b, err)
					check(b, answer.Decode(http.StatusCreated, new(shop.Order)))
					slowest = max(slowest, time.Since(began))
					counts, err := r.client.Product(b.Context(), product)
					check(b, err)
					held = counts.Held
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-until-on-sale")
			b.ReportMetric(slowest.Seconds()*1000, "ms-slowest-buyer")
			if slowest > time.Second {
				b.Errorf("a buyer waited %v", slowest)
			}
		})
	}
}

// makeAllHoldsDue gives every hold the same end, which the API cannot, and returns it.
func (r deployment) makeAllHoldsDue(b *testing.B, holds int) time.Time {
	db, err := sql.Open("mysql", r.dsn)
	check(b, err)
	defer db.Close()
	due := time.Now().Add(2*time.Second + time.Duration(holds)*150*time.Microsecond)
	for _, statement := range []string{"UPDATE orders SET expires_ms = ? WHERE status = 'held'", "UPDATE holds SET expires_ms = ?"} {
		_, err := db.ExecContext(b.Context(), statement, due.UnixMilli())
		check(b, err)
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
			r.create(b, history, crowd, "/v1/orders", order("regular", product))
			r.create(b, 1, 1, "/v1/products", `{"id":"drop","name":"Drop","stock":1000000000,"per_user_limit":1000}`)
			buy := func(user string) error {
				_, err := r.client.Do(b.Context(), shop.Request{Method: http.MethodPost, Path: "/v1/orders", Body: order(user, "drop")})
				return err
			}
			for b.Loop() {
				var buyers errgroup.Group
				buyers.SetLimit(crowd)
				for i := range orders {
					user := rand.Text()
					if i%(crowd/4) == 0 { // which is about once in a batch
						user = "regular"
					}
					buyers.Go(func() error { return buy(user) })
				}
				check(b, buyers.Wait())
			}
			counts, err := r.client.Product(b.Context(), "drop")
			check(b, err)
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
			r.create(b, 1, 1, "/v1/calendars", `{"id":"k","time_zone":"UTC","slots":[{"id":"all","start":"09:00","end":"17:00","capacity":1000}]}`)
			r.create(b, bookings, 4, "/v1/calendars/k/bookings", booking)
			for b.Loop() {
				var pages errgroup.Group
				for range readers {
					pages.Go(func() error {
						answer, err := r.client.Do(b.Context(), shop.Request{Method: http.MethodGet, Path: "/v1/bookings?limit=1000"})
						if err != nil {
							return err
						}
						return answer.Decode(http.StatusOK, new(struct{}))
					})
				}
				check(b, pages.Wait())
			}
			memory, err := r.PeakMiB()
			check(b, err)
			b.ReportMetric(memory, "MiB")
			if memory >= maxMiB {
				b.Errorf("the replica took %.0f MiB", memory)
			}
		})
	}
}

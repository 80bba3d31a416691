//go:build !short

package importing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/must"
	customer "github.com/lockstock/lockstock/tests/shop"
)

const (
	bestSellers   = 20
	mostCountTime = 30 * time.Second
	mostOrderTime = time.Second
)

// BenchmarkOnHand changes the stock of every product, while each best seller has a buyer who
// orders again as soon as the answer comes.
func BenchmarkOnHand(b *testing.B) {
	const before, counted = 1_000_000, 2_000_000
	id := func(i int) string { return fmt.Sprintf("WJ-%07d", i) }
	rows := func(units int) string {
		var text strings.Builder
		for i := range products {
			fmt.Fprintf(&text, "%s,,%d\n", id(i), units)
		}
		return text.String()
	}
	for _, database := range []string{"sqlite", "mysql"} {
		b.Run(database, func(b *testing.B) {
			s := newShop(b, databases[database](b)...)
			s.wantImport(0, fmt.Sprint(products, " created"), s.save(rows(before)))
			client := customer.NewClient(strings.TrimPrefix(s.url, "http://"))
			defer client.Close()

			for round := 0; b.Loop(); round++ {
				file, asOf := s.save(rows(counted+round)), now()
				selling, stop := context.WithCancel(b.Context())
				var buyers errgroup.Group
				sales := make([]customer.Sale, bestSellers)
				for i := range sales {
					sales[i].Client = client
					buyers.Go(func() error {
						return sales[i].Run(b.Context(), 1, customer.BuyersUntil(selling, customer.One(id(i*products/bestSellers))))
					})
				}
				start := time.Now()
				s.wantImport(0, fmt.Sprint(products, " counted (0 short), 0 stale, 0 in conflict"), onHand(file, asOf)...)
				took := time.Since(start)
				stop()
				must.OK(b, buyers.Wait())

				stock, orders, waits := s.stock(), 0, make([]time.Duration, bestSellers)
				for i := range sales {
					stock[id(i*products/bestSellers)] += int64(sales[i].Tally().Confirmed)
					orders, waits[i] = orders+sales[i].Tally().Confirmed, sales[i].Slowest()
				}
				for id, units := range stock {
					if units != int64(counted+round) {
						b.Fatalf("%s has %d in stock or sold since its count of %d", id, units, counted+round)
					}
				}
				slowest := slices.Max(waits)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took.Seconds(), "import-s")
				b.ReportMetric(float64(orders)/took.Seconds(), "orders/s")
				b.ReportMetric(slowest.Seconds(), "slowest-order-s")
				if took > mostCountTime || slowest > mostOrderTime {
					b.Errorf("the import took %v and the slowest order %v, want at most %v and %v", took, slowest, mostCountTime, mostOrderTime)
				}
			}
		})
	}
}

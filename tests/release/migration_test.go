//go:build !short

package release

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// BenchmarkMigration migrates a database of the release while the release sells from it.
func BenchmarkMigration(b *testing.B) {
	flavors, err := cluster.Flavors()
	must.OK(b, err)
	for _, orders := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("sqlite/", orders), func(b *testing.B) {
			dir := b.TempDir()
			migrateDuringASale(b, cluster.ForTest(b), openSQLite(b, dir), orders, "--data-dir="+dir)
		})
		b.Run(fmt.Sprint(flavors[0], "/", orders), func(b *testing.B) {
			c := cluster.ForTest(b)
			server, err := c.SQL(b.Context(), flavors[0])
			must.OK(b, err)
			dsn, err := server.NewDatabase(b.Context())
			must.OK(b, err)
			migrateDuringASale(b, c, open(b, "mysql", dsn), orders, "--db-driver=mysql", "--db-dsn="+dsn, "--lock-backend=file", "--data-dir="+b.TempDir())
		})
	}
}

func migrateDuringASale(b *testing.B, c *cluster.Cluster, db *sql.DB, orders int, flags ...string) {
	must.Get(cluster.InventoryBinary()) // so that building it is not timed
	client := shop.NewClient(start(b, c.ReleasedInventory, flags...).Addr)
	defer client.Close()
	must.OK(b, client.CreateProduct(b.Context(), "lamp", 1e9))
	addOrders(b, db, orders)

	migrating, migrated := context.WithCancel(b.Context())
	defer migrated()
	var buyer errgroup.Group
	sale := shop.Sale{Client: client}
	buyer.Go(func() error { return sale.Run(b.Context(), 1, shop.BuyersUntil(migrating, shop.One("lamp"))) })
	began := time.Now()
	start(b, c.Inventory, flags...)
	b.ReportMetric(time.Since(began).Seconds(), "s-to-ready")
	migrated()
	must.OK(b, buyer.Wait())
	if tally := sale.Tally(); tally.SoldOut > 0 {
		b.Errorf("buyers were told %+v", tally)
	}
	b.ReportMetric(sale.Slowest().Seconds(), "s-slowest-sale")
	b.ReportMetric(0, "ns/op")
}

// addOrders writes a multiple of 1,000 confirmed orders straight to their table.
func addOrders(b *testing.B, db *sql.DB, orders int) {
	for thousand := range orders / 1000 {
		_, err := db.ExecContext(b.Context(), `INSERT INTO orders (id, status, items, created_ms)
			WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1999)
			SELECT CONCAT(?, n), 'confirmed', '[{"product_id":"lamp","quantity":1}]', 0 FROM numbers`, fmt.Sprintf("%032d", thousand))
		must.OK(b, err)
	}
}

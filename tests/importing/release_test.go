//go:build !short

package importing

import (
	"sync"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	customer "github.com/lockstock/lockstock/tests/shop"
)

func TestStockIsUpdatedOnAServerOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	addr := must.Get(cluster.ForTest(t).ReleasedInventory(t.Context(), 1, "--data-dir", t.TempDir())).Addrs()[0]
	client := customer.NewClient(addr)
	defer client.Close()
	s := &shop{t, "http://" + addr, client.Client}
	s.wantImport(0, "4 created", s.save("a,,5\nsame,,5\nsold,,5\nselling,,5\n"))
	asOf := now()
	s.sell("sold")
	s.beforeWrites(sync.OnceFunc(func() { s.sell("selling") }))
	s.wantImport(1, "1 updated, 1 unchanged, 2 in conflict", s.save("a,,8\nsame,,5\nsold,,5\nselling,,8\n"), "--update-stock", "--as-of", asOf)
	s.wantStock(map[string]int64{"a": 8, "same": 5, "sold": 4, "selling": 4})
}

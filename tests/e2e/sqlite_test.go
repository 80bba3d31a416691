package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

func TestWithNoFlagsItRunsAndKeepsItsData(t *testing.T) {
	t.Parallel()
	replicas, err := cluster.ForTest(t).Inventory(t.Context(), 1)
	must.OK(t, err)
	inventory, client := replicas[0], newClient(t, replicas.Addrs()...)
	sale, id := flashSale(t, client, 3, 5)
	wantTally(t, sale, 3, 2)

	if status, err := inventory.Stop(t.Context()); status != 0 || err != nil {
		t.Fatalf("after SIGTERM: exit status %d, %v; want 0", status, err)
	}
	_, err = os.Stat(filepath.Join(inventory.Dir, "inventory-data"))
	must.OK(t, err)
	must.OK(t, inventory.Start(t.Context()))
	wantProduct(t, client, id, shop.Product{Sold: 3, Version: 4})
	wantBalancedBooks(t, sale, id, 3)
	wantJSONLog(t, inventory)
}

func TestProcessesStartedAtOnceOnOneDataDirSellExactlyTheStock(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	dir, err := c.TempDir()
	must.OK(t, err)
	replicas, err := c.Inventory(t.Context(), 4, "--data-dir", filepath.Join(dir, "new"))
	must.OK(t, err)

	wantSellOut(t, newClient(t, replicas.Addrs()...), 200, 600)
}

func TestUnsafeStrategiesStartOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	binary := must.Get(cluster.InventoryBinary())
	for _, strategy := range []string{"unsafe-local", "unsafe-none"} {
		t.Run(strategy, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, binary, "serve", "--listen", "127.0.0.1:0", "--strategy", strategy)
			cmd.Dir = t.TempDir()
			must.Exit(t, cmd, 1, "--allow-unsafe")
		})
	}
}

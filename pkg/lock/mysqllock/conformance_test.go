//go:build !short

package mysqllock

import (
	"errors"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/cluster"
)

func (db database) underTest() locktest.Store {
	return locktest.Store{
		Addrs: []string{db.Addr},
		Open: func(namespace string, addrs []string) (lock.Driver, error) {
			cfg := db.cfg.Clone()
			cfg.Addr = addrs[0]
			return New(cfg, namespace)
		},
		Size: func(namespace string) (int, error) {
			// The rows of tickets that have just ended have no names. Other tests see them swept.
			tickets, ticketsErr := db.rows(namespace, "lockstock_tickets", "ticket <> ''")
			runs, runsErr := db.rows(namespace, "lockstock_runs", "TRUE")
			return tickets + runs, errors.Join(ticketsErr, runsErr)
		},
		Cannot: locktest.MysqllockCannot,
	}
}

func TestConformance(t *testing.T) {
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) { locktest.Run(t, onSharedServer(t, flavor).underTest()) })
}

func BenchmarkMySQL(b *testing.B) {
	locktest.Benchmark(b, onSharedServer(b, cluster.MySQL).underTest())
}

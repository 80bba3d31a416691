//go:build !short

package store_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// TestMain adds a server of each installed flavor to the databases under test.
func TestMain(m *testing.M) { cluster.Main(m, addServers) }

func addServers(c *cluster.Cluster) error {
	flavors, err := cluster.Flavors()
	if err != nil {
		return err
	}
	for _, flavor := range flavors {
		server, err := c.SQL(context.Background(), flavor)
		if err != nil {
			return err
		}
		engines[string(flavor)] = func(t testing.TB) database {
			t.Helper()
			dsn, err := server.NewDatabase(t.Context())
			must.OK(t, err)
			// Settings that would break the store, if it did not override them.
			careless := dsn + "?autocommit=0&sql_mode=%27%27&charset=latin1&clientFoundRows=true&time_zone=%27%2B08:00%27" +
				"&completion_type=1&sql_select_limit=1&unique_checks=0&maxAllowedPacket=1024"
			return database{"mysql", func() (*store.Store, error) { return store.OpenMySQL(t.Context(), careless, nil) }, dsn}
		}
	}
	return nil
}

func TestBadDSNIsNamedWithoutItsPassword(t *testing.T) {
	for dsn, want := range map[string]string{
		"shop:hunter2@127.0.0.1:1/shop":  "not of the form",
		"shop:hunter2/shop":              "not of the form",
		"shop:hunter2@tcp(127.0.0.1:1)/": "names no database",
	} {
		_, err := store.OpenMySQL(t.Context(), dsn, nil)
		must.Fail(t, dsn, err, want)
		must.Omit(t, "the error", fmt.Sprint(err), "hunter2")
	}
}

func TestDSNCannotWeakenTLS(t *testing.T) {
	for _, dsn := range []string{
		"shop@tcp(127.0.0.1:1)/shop?tls=false",
		"shop@tcp(127.0.0.1:1)/shop?tls=preferred",
		"shop@tcp(127.0.0.1:1)/shop?tls=skip-verify",
		"shop@tcp(127.0.0.1:1)/shop?tls=true&allowFallbackToPlaintext=true",
		"shop@unix(" + t.TempDir() + "/socket)/shop",
	} {
		_, err := store.OpenMySQL(t.Context(), dsn, &tls.Config{})
		must.Fail(t, dsn, err, "TLS files are given")
	}
}

func TestServerHangsUpOnAStalledTransaction(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		s := db.mustOpen(t)
		run(t, s, create("a", 5))
		stalled, err := store.DB(s).BeginTx(t.Context(), nil)
		must.OK(t, err)
		_, err = stalled.ExecContext(t.Context(), "UPDATE resources SET stock = 0")
		must.OK(t, err)
		if db.driver == "sqlite" { // which has no server, so the others are only told to wait
			must.Is(t, s.Commit(t.Context(), decide(t, s, buy("a", 1))), store.ErrBusy)
			must.OK(t, stalled.Rollback())
			return
		}
		err = store.ErrBusy
		for try := 0; try < 5 && errors.Is(err, store.ErrBusy); try++ {
			err = s.Commit(t.Context(), decide(t, s, buy("a", 1)))
		}
		must.OK(t, err)
		must.Fail(t, "committing the stalled transaction", stalled.Commit())
		wantCounts(t, s, "a", stock.Counts{Stock: 4, Sold: 1})
	})
}

//go:build !short

package sqlfence_test

import (
	"context"
	"database/sql"
	"os"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/sqlfence"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

var (
	flavors []cluster.Flavor
	servers = map[cluster.Flavor]*cluster.SQLServer{}

	accounts = sqlfence.Table{Name: "accounts", Key: "id", Fence: "fence"}
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == holderCommand {
		os.Exit(runHolder(os.Args[2], os.Args[3], os.Args[4]))
	}
	cluster.Main(m, startServers)
}

func startServers(c *cluster.Cluster) (err error) {
	flavors, err = cluster.Flavors()
	for i := 0; i < len(flavors) && err == nil; i++ {
		servers[flavors[i]], err = c.SQL(context.Background(), flavors[i])
	}
	return err
}

// A bank is a database in which the accounts "ann" and "bob" have 100 each.
type bank struct {
	*sql.DB
	dsn string
}

func newBank(ctx context.Context, flavor cluster.Flavor, options string) (bank, error) {
	dsn, err := servers[flavor].NewDatabase(ctx)
	if err != nil {
		return bank{}, err
	}
	db, err := sql.Open("mysql", dsn+options)
	if err != nil {
		return bank{}, err
	}
	_, err = db.ExecContext(ctx, `CREATE TABLE accounts (id VARCHAR(9) PRIMARY KEY, balance INT, fence BIGINT NOT NULL DEFAULT 0)
		SELECT 'ann' AS id, 100 AS balance UNION SELECT 'bob', 100`)
	return bank{db, dsn + options}, err
}

// eachBank runs a test on each flavor, with the DSN's options.
func eachBank(t *testing.T, options string, test func(*testing.T, bank)) {
	t.Helper()
	for _, flavor := range flavors {
		t.Run(string(flavor)+options, func(t *testing.T) {
			t.Parallel()
			b, err := newBank(t.Context(), flavor, options)
			must.OK(t, err)
			defer b.Close()
			test(t, b)
		})
	}
}

func (b bank) exec(t *testing.T, statement string) {
	t.Helper()
	_, err := b.ExecContext(t.Context(), statement)
	must.OK(t, err)
}

func (b bank) claim(t *testing.T, id string, fence lock.Fence) *sqlfence.Row {
	t.Helper()
	row, err := accounts.Claim(t.Context(), b.DB, id, fence)
	must.OK(t, err)
	return row
}

func (b bank) wantBalance(t *testing.T, id string, want int) {
	t.Helper()
	got, err := balance(t.Context(), b.DB, id)
	must.OK(t, err)
	must.Equal(t, id+"'s balance", got, want)
}

func balance(ctx context.Context, db *sql.DB, id string) (n int, err error) {
	err = db.QueryRowContext(ctx, "SELECT balance FROM accounts WHERE id = ?", id).Scan(&n)
	return n, err
}

//go:build !short

package sqlfence_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/pkg/sqlfence"
	"github.com/lockstock/lockstock/tests/must"
)

// openAccounts returns a MySQL database with the table accounts (id, balance,
// fence), in which ann has 100.
func openAccounts(ctx context.Context) *sql.DB {
	return must.Get(newBank(ctx, flavors[0], "")).DB
}

func Example() {
	ctx := context.Background()
	db := openAccounts(ctx)
	defer db.Close()
	locker := lock.New(memlock.New(), lock.Options{}) // or any other driver
	defer locker.Close()
	accounts := sqlfence.Table{Name: "accounts", Key: "id", Fence: "fence"}

	// Acquire, claim, read, write.
	lease := must.Get(locker.Acquire(ctx, "account/ann"))
	row := must.Get(accounts.Claim(ctx, db, "ann", lease.Fence()))
	var balance int
	if err := db.QueryRowContext(ctx, "SELECT balance FROM accounts WHERE id = ?", "ann").Scan(&balance); err != nil {
		panic(err)
	}
	fmt.Println("in time:", row.Update(ctx, "balance = ?", balance+10))

	// The lease ends, and the next holder claims the row.
	if err := lease.Release(ctx); err != nil {
		panic(err)
	}
	next := must.Get(locker.Acquire(ctx, "account/ann"))
	must.Get(accounts.Claim(ctx, db, "ann", next.Fence()))

	err := row.Update(ctx, "balance = ?", balance+20)
	fmt.Println("too late:", errors.Is(err, sqlfence.ErrStale))
	// Output:
	// in time: <nil>
	// too late: true
}

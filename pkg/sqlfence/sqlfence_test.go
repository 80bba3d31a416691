//go:build !short

package sqlfence_test

import (
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/sqlfence"
	"github.com/lockstock/lockstock/tests/must"
)

func TestAClaimShutsOutEarlierHoldersBeforeItWrites(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		early, other := b.claim(t, "ann", 33), b.claim(t, "bob", 33)
		late := b.claim(t, "ann", 34)
		must.Is(t, early.Update(t.Context(), "balance = ?", 1), sqlfence.ErrStale)
		must.Is(t, early.Update(t.Context(), "balance = 1 -- a comment"), sqlfence.ErrStale)
		_, err := accounts.Claim(t.Context(), b.DB, "ann", 33)
		must.Is(t, err, sqlfence.ErrStale)
		b.wantBalance(t, "ann", 100)

		must.OK(t, late.Update(t.Context(), "balance = ?", 2))
		must.OK(t, other.Update(t.Context(), "balance = balance % ?", 97))
		b.wantBalance(t, "ann", 2)
		b.wantBalance(t, "bob", 3)
	})
}

func TestAWriteThatChangesNothingIsNotMistakenForStale(t *testing.T) {
	for _, options := range []string{"", "?clientFoundRows=true&interpolateParams=true"} {
		eachBank(t, options, func(t *testing.T, b bank) {
			b.claim(t, "ann", 1<<53-2)
			row := b.claim(t, "ann", 1<<53-2)
			must.OK(t, row.Update(t.Context(), "balance = ?", 100))
			b.claim(t, "ann", 1<<53-1)
			must.Is(t, row.Update(t.Context(), "balance = ?", 100), sqlfence.ErrStale)
		})
	}
}

func TestNoUpdateIsLostWhenEveryoneHoldsAtOnce(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		var fences, accepted atomic.Int64
		var holders sync.WaitGroup
		for range 4 {
			holders.Go(func() {
				for range 25 {
					write, err := fencedDeposit(t.Context(), b.DB, lock.Fence(fences.Add(1)), 1)
					if err == nil {
						err = write()
					}
					if err == nil {
						accepted.Add(1)
					} else if !errors.Is(err, sqlfence.ErrStale) {
						t.Error(err)
					}
				}
			})
		}
		holders.Wait()
		if accepted.Load() == 0 {
			t.Error("even the highest fence was refused")
		}
		b.wantBalance(t, "ann", 100+int(accepted.Load()))
	})
}

func TestACheckedTransactionKeepsTheRowUntilItEnds(t *testing.T) {
	eachBank(t, "?innodb_lock_wait_timeout=1", func(t *testing.T, b bank) {
		row := b.claim(t, "ann", 1)
		tx, err := b.BeginTx(t.Context(), nil)
		must.OK(t, err)
		must.OK(t, row.Check(t.Context(), tx))
		_, err = accounts.Claim(t.Context(), b.DB, "ann", 2)
		must.Is(t, err, &mysql.MySQLError{Number: 1205}) // lock wait timeout
		must.OK(t, tx.Commit())
		b.claim(t, "ann", 2)
	})
}

func TestCheckSeesPastItsTransactionsSnapshot(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		row := b.claim(t, "ann", 1)
		tx, err := b.BeginTx(t.Context(), nil)
		must.OK(t, err)
		must.OK(t, tx.QueryRowContext(t.Context(), "SELECT SUM(balance) FROM accounts").Scan(new(int)))
		b.claim(t, "ann", 2)
		// With innodb_snapshot_isolation, MariaDB refuses the read itself.
		if err := row.Check(t.Context(), tx); !errors.Is(err, &mysql.MySQLError{Number: 1020}) {
			must.Is(t, err, sqlfence.ErrStale)
		}
		must.OK(t, tx.Rollback())
	})
}

func TestResetAdmitsANewStoreAndEndsOldClaims(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		old := b.claim(t, "ann", 1000)
		_, err := accounts.Claim(t.Context(), b.DB, "ann", 1)
		must.Fail(t, "Claim", err, "1 is behind the row's 1000")

		must.OK(t, accounts.Reset(t.Context(), b.DB))
		must.Is(t, old.Update(t.Context(), "balance = 0"), sqlfence.ErrStale)
		must.OK(t, b.claim(t, "ann", 1).Update(t.Context(), "balance = balance + 1"))
		b.wantBalance(t, "ann", 101)
	})
}

func TestNamesAndKeysStayText(t *testing.T) {
	for _, options := range []string{"", "?interpolateParams=true"} {
		eachBank(t, options, func(t *testing.T, b bank) {
			b.exec(t, "CREATE TABLE `a``; b.%s` (`key?` VARCHAR(20) PRIMARY KEY, n INT, `it's --` BIGINT NULL)")
			b.exec(t, "INSERT INTO `a``; b.%s` VALUES ('o''brien', 0, NULL)")
			odd := sqlfence.Table{Name: "a`; b.%s", Key: "key?", Fence: "it's --"}
			row, err := odd.Claim(t.Context(), b.DB, "o'brien", 5)
			must.OK(t, err)
			must.OK(t, row.Update(t.Context(), "n = ?", 1))
			must.OK(t, odd.Reset(t.Context(), b.DB))
			must.Is(t, row.Update(t.Context(), "n = ?", 2), sqlfence.ErrStale)
		})
	}
}

func TestAMissingRowIsNotCalledStale(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		row := b.claim(t, "ann", 1)
		b.exec(t, "DELETE FROM accounts")
		must.Is(t, row.Update(t.Context(), "balance = 1"), sql.ErrNoRows)
		_, err := accounts.Claim(t.Context(), b.DB, "ann", 2)
		must.Is(t, err, sql.ErrNoRows)
	})
}

func TestMistakesAreNamed(t *testing.T) {
	// A lax server cuts a number down to fit its column.
	eachBank(t, "?sql_mode=%27%27", func(t *testing.T, b bank) {
		for want, table := range map[string]sqlfence.Table{
			"two different columns":     {Name: "accounts", Key: "id", Fence: "ID"},
			"does not name a table":     {Key: "id", Fence: "fence"},
			"Unknown column 'fense'":    {Name: "accounts", Key: "id", Fence: "fense"},
			"`balance` is not a BIGINT": {Name: "accounts", Key: "id", Fence: "balance"},
		} {
			_, err := table.Claim(t.Context(), b.DB, "ann", 1<<40)
			must.Fail(t, "Claim", err, want)
		}
		_, err := accounts.Claim(t.Context(), b.DB, "ann", 0)
		must.Fail(t, "Claim", err, "0 is not a lease's fence")
	})
}

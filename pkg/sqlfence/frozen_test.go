//go:build !short

package sqlfence_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/redlock"
	"github.com/lockstock/lockstock/pkg/sqlfence"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const (
	holderCommand = "holder"
	exitStale     = 3
)

// A deposit reads ann's balance, and returns the write that raises it.
type deposit func(ctx context.Context, db *sql.DB, fence lock.Fence, amount int) (write func() error, err error)

var deposits = map[string]deposit{"fenced": fencedDeposit, "unfenced": unfencedDeposit}

func fencedDeposit(ctx context.Context, db *sql.DB, fence lock.Fence, amount int) (func() error, error) {
	row, err := accounts.Claim(ctx, db, "ann", fence)
	if err != nil {
		return nil, err
	}
	n, err := balance(ctx, db, "ann")
	return func() error { return row.Update(ctx, "balance = ?", n+amount) }, err
}

func unfencedDeposit(ctx context.Context, db *sql.DB, _ lock.Fence, amount int) (func() error, error) {
	n, err := balance(ctx, db, "ann")
	return func() error {
		_, err := db.ExecContext(ctx, "UPDATE accounts SET balance = ? WHERE id = 'ann'", n+amount)
		return err
	}, err
}

func TestAFrozenHoldersLateWriteIsRefused(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		must.Equal(t, "the exit status of a frozen holder whose fence is stale", depositPastAFrozenHolder(t, b, "fenced"), exitStale)
		b.wantBalance(t, "ann", 110)
	})
}

func TestWithoutAFenceAFrozenHolderLosesAnUpdate(t *testing.T) {
	eachBank(t, "", func(t *testing.T, b bank) {
		must.Equal(t, "the frozen holder's exit status", depositPastAFrozenHolder(t, b, "unfenced"), 0)
		b.wantBalance(t, "ann", 101) // both deposits succeeded, so 111 would be right
	})
}

// depositPastAFrozenHolder freezes a process between the read and the write of a
// deposit of 1, deposits 10 when its lease has expired, and thaws it.
func depositPastAFrozenHolder(t *testing.T, b bank, kind string) (holdersExit int) {
	t.Helper()
	nodes, err := cluster.ForTest(t).Redis(t.Context(), 3)
	must.OK(t, err)
	addrs := strings.Join(nodes.Addrs(), ",")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	holder := exec.CommandContext(ctx, os.Args[0], holderCommand, kind, b.dsn, addrs)
	holder.Stderr = t.Output()
	holder.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so the kernel ends it if it is orphaned while frozen
	input, err := holder.StdinPipe()
	must.OK(t, err)
	output, err := holder.StdoutPipe()
	must.OK(t, err)
	must.OK(t, holder.Start())
	_, err = output.Read(make([]byte, 1))
	must.OK(t, err)
	must.OK(t, holder.Process.Signal(syscall.SIGSTOP))

	must.OK(t, depositUnderLease(ctx, b.DB, addrs, deposits[kind], 10, func() error { return nil }))
	b.wantBalance(t, "ann", 110)

	must.OK(t, errors.Join(input.Close(), holder.Process.Signal(syscall.SIGCONT)))
	_ = holder.Wait() // the exit code says how it went
	return holder.ProcessState.ExitCode()
}

// runHolder is the process that gets frozen. It prints when it has read, and writes
// when its input ends.
func runHolder(kind, dsn, redisAddrs string) (exit int) {
	db, err := sql.Open("mysql", dsn)
	if err == nil {
		err = depositUnderLease(context.Background(), db, redisAddrs, deposits[kind], 1, func() error {
			fmt.Println()
			_, err := io.Copy(io.Discard, os.Stdin)
			return err
		})
	}
	if errors.Is(err, sqlfence.ErrStale) {
		return exitStale
	} else if err != nil {
		log.Fatal(err)
	}
	return 0
}

// depositUnderLease ignores the lease's context, which cannot help a process that is
// frozen just after it has looked.
func depositUnderLease(ctx context.Context, db *sql.DB, redisAddrs string, read deposit, amount int, afterRead func() error) error {
	var nodes []*redis.Options
	for addr := range strings.SplitSeq(redisAddrs, ",") {
		nodes = append(nodes, &redis.Options{Addr: addr})
	}
	driver, err := redlock.New(nodes, "bank")
	if err != nil {
		return err
	}
	locker := lock.New(driver, lock.Options{TTL: 2 * time.Second})
	defer locker.Close() // which releases the lease

	lease, err := locker.Acquire(ctx, "account/ann")
	if err != nil {
		return err
	}
	write, err := read(ctx, db, lease.Fence(), amount)
	if err != nil {
		return err
	}
	if err := afterRead(); err != nil {
		return err
	}
	return write()
}

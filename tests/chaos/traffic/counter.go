package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/sqlfence"
	"github.com/lockstock/lockstock/tests/check"
)

const (
	workers = 4

	createCounters = `CREATE TABLE IF NOT EXISTS counters (
		name VARBINARY(64) PRIMARY KEY, value BIGINT NOT NULL DEFAULT 0, fence BIGINT NOT NULL DEFAULT 0)`
)

var counters = sqlfence.Table{Name: "counters", Key: "name", Fence: "fence"}

// Counter has workers take a lock, read a row, wait, and write it back plus one.
// It runs one round at a time.
type Counter struct {
	Locker   *lock.Locker // whose TTL the leases get
	DB       *sql.DB      // any MySQL database
	Unfenced bool         // the control: write without sqlfence

	freezes chan (<-chan struct{}) // a holder that takes one waits until it is closed
}

// Start implements [Workload].
func (c *Counter) Start(ctx context.Context, seed uint64) (*Round, error) {
	name := "counter/" + freshPrefix() + "hot"
	if _, err := c.DB.ExecContext(ctx, createCounters); err != nil {
		return nil, err
	}
	if _, err := c.DB.ExecContext(ctx, "INSERT INTO counters (name) VALUES (?)", name); err != nil {
		return nil, err
	}
	c.freezes = make(chan (<-chan struct{}))

	r := &Round{Hot: name, readState: func(ctx context.Context, h *check.History) error {
		value, err := c.read(ctx, name)
		h.Counter = &value
		return err
	}}
	var clients []func(context.Context)
	for worker := range uint64(workers) {
		clients = append(clients, func(ctx context.Context) {
			dice := rand.New(rand.NewPCG(seed, worker))
			for n := 0; r.pause(ctx, upTo(dice, 50*time.Millisecond)); n++ {
				call := check.Call{Key: fmt.Sprintf("worker%d-%d", worker, n), Kind: check.Increment, Units: check.Units{name: 1}}
				r.record(call, func() check.Answer { return c.increment(ctx, name, upTo(dice, 20*time.Millisecond)) })
			}
		})
	}
	return r.start(ctx, clients...)
}

// FreezeHolder stops the next holder between its read and its write, until thaw is
// called. Its lease is not renewed meanwhile.
func (c *Counter) FreezeHolder(ctx context.Context) (thaw func(), err error) {
	thawed, thaw := context.WithCancel(context.Background())
	select {
	case c.freezes <- thawed.Done():
		return thaw, nil
	case <-ctx.Done():
		thaw()
		return nil, fmt.Errorf("waiting for a holder to freeze: %w", ctx.Err())
	}
}

// increment neither renews its lease nor watches it. So to lockd and MySQL, a
// worker that waits is the same as a process that is stopped.
func (c *Counter) increment(ctx context.Context, name string, work time.Duration) check.Answer {
	grant, err := c.Locker.Grant(ctx, lock.Request{Names: []string{name}, Wait: callTimeout})
	if err != nil {
		return failed(check.Refused, err)
	}
	defer c.Locker.Release(ctx, grant.ID) //nolint:errcheck // A lease that is not released expires.

	write := func(value int64) error {
		_, err := c.DB.ExecContext(ctx, "UPDATE counters SET value = ? WHERE name = ?", value, name)
		return err
	}
	if !c.Unfenced {
		row, err := counters.Claim(ctx, c.DB, name, grant.Fence)
		if err != nil {
			return failed(check.Refused, err)
		}
		write = func(value int64) error { return row.Update(ctx, "value = ?", value) }
	}
	value, err := c.read(ctx, name)
	if err != nil {
		return failed(check.Refused, err)
	}

	select {
	case <-time.After(work):
	case thawed := <-c.freezes:
		select {
		case <-thawed:
		case <-ctx.Done():
		}
	}

	switch err := write(value + 1); {
	case errors.Is(err, sqlfence.ErrStale):
		return check.Answer{Outcome: check.Refused, Code: "stale"}
	case err != nil:
		return failed(check.Unknown, err)
	}
	return check.Answer{Outcome: check.Succeeded, Value: value + 1}
}

func (c *Counter) read(ctx context.Context, name string) (value int64, err error) {
	err = c.DB.QueryRowContext(ctx, "SELECT value FROM counters WHERE name = ?", name).Scan(&value)
	return value, err
}

func failed(outcome check.Outcome, err error) check.Answer {
	return check.Answer{Outcome: outcome, Code: err.Error()}
}

func upTo(dice *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(longest)))
}

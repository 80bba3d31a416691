package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	// countWindow is a whole number of the periods of lockd's timers: pings, the doctor's
	// looks and waiters' renewals.
	countWindow = 10 * time.Second

	// settling lets the driver's poll slow down, and its sweep pass.
	settling = 5 * time.Second

	// healthCheck is the statements a second of lockd's two pings, and of the doctor's
	// look every 5 s: two to set up its session, three questions and one to end it.
	healthCheck = 2 + 6.0/5

	// timerNoise is by how much one count may exceed another that is the same.
	timerNoise = 1.05
)

// mysqlResults are what locks in MySQL are judged by.
type mysqlResults struct {
	handOvers        float64 // a second
	idle, few, many  float64 // queries a second, with no waiters, with 10 and with 1,000
	onMySQL, onRedis series
}

func measureMySQLLocks(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	var m mysqlResults
	if err := m.measureLockd(ctx, r, server); err != nil {
		return figures{}, err
	}
	if err := m.measureSales(ctx, r, server); err != nil {
		return figures{}, err
	}
	note := fmt.Sprintf("\nRates are medians of %d rounds of %v. Queries are counted once, over %v.\n", r.closeRounds(), r.duration, countWindow)
	return figures{text: targetTable(m.judge()) + note}, nil
}

func (m *mysqlResults) judge() []target {
	ours, redis := m.onMySQL.orders(), m.onRedis.orders()
	return []target{
		{"three clients through lockd hand one lock over at least 100 times a second", number(m.handOvers) + " a second", m.handOvers >= 100},
		{"1,000 waiters cost no more queries than 10", versus(m.many, m.few, "a second"), m.many <= m.few*timerNoise},
		{"an idle lockd costs no more queries than its health check", versus(m.idle, healthCheck, "a second"), m.idle <= healthCheck*timerNoise},
		{"the hot product sells at 0.6 or more of its rate with locks in Redis", versus(ours, redis, "a second"), ours >= 0.6*redis && m.onMySQL.failed() == 0},
	}
}

func (m *mysqlResults) measureLockd(ctx context.Context, r *rig, server *cluster.SQLServer) error {
	dsn, err := server.NewDatabase(ctx)
	if err != nil {
		return err
	}
	lockd, err := r.cluster.Lockd(ctx, 1, stack.LockFlags("mysql", dsn)...)
	if err != nil {
		return err
	}
	defer lockd[0].Kill()

	if m.idle, err = queryRate(ctx, server); err != nil {
		return err
	}
	rates := make([]float64, r.closeRounds())
	for i := range rates {
		got, err := library{open: ours("lockd")}.contest(ctx, lockd.Addrs(), 3, r.duration)
		if err != nil {
			return err
		}
		rates[i] = got.grants
	}
	m.handOvers = median(rates)
	if m.few, err = queryRateWithWaiters(ctx, server, lockd[0], 10); err != nil {
		return err
	}
	m.many, err = queryRateWithWaiters(ctx, server, lockd[0], 1000)
	return err
}

func (m *mysqlResults) measureSales(ctx context.Context, r *rig, server *cluster.SQLServer) error {
	onMySQL, err := r.deploy(ctx, server, lockOn("mysql"))
	if err != nil {
		return err
	}
	onRedis, err := r.deploy(ctx, server, lockOn("redis"))
	if err != nil {
		return err
	}
	return alternate(r.closeRounds(),
		func() error { return m.onMySQL.add(onMySQL.sell(ctx, r.crowd(1))) },
		func() error { return m.onRedis.add(onRedis.sell(ctx, r.crowd(1))) })
}

// queryRateWithWaiters fails unless they are all in line at the end.
func queryRateWithWaiters(ctx context.Context, server *cluster.SQLServer, lockd *cluster.Process, waiters int) (_ float64, err error) {
	locker, err := stack.OpenLocker("lockd", lock.DefaultTTL, lockd.Addr)
	if err != nil {
		return 0, err
	}
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer func() { err = errors.Join(err, locker.Close()) }()

	name := fmt.Sprint("crowd/", waiters)
	if _, err := locker.Grant(ctx, lock.Request{Names: []string{name}, TTL: lock.MaxTTL}); err != nil {
		return 0, err
	}
	for range waiters {
		crowd.Go(func() { _, _ = locker.Acquire(ctx, name) }) // until the locker is closed
	}
	rate, err := queryRate(ctx, server)
	if err != nil {
		return 0, err
	}
	status, err := locker.Watch(ctx, name, "", 0)
	if err == nil && len(status.Waiters) != waiters {
		err = fmt.Errorf("%d of %d waiters are in line", len(status.Waiters), waiters)
	}
	return rate, err
}

// queryRate returns how many statements a second the server is sent, once things have settled.
func queryRate(ctx context.Context, server *cluster.SQLServer) (float64, error) {
	const asking = 2 // the question, and the end of its connection
	var counts [2]int
	for i, wait := range []time.Duration{settling, countWindow} {
		pause.For(ctx, wait)
		if err := server.Get(ctx, "SHOW GLOBAL STATUS LIKE 'Questions'", new(string), &counts[i]); err != nil {
			return 0, err
		}
	}
	return float64(counts[1]-counts[0]-asking) / countWindow.Seconds(), nil
}

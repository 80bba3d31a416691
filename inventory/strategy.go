package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/inventory/internal/strategy"
	"github.com/lockstock/lockstock/inventory/internal/strategy/lockless"
	"github.com/lockstock/lockstock/inventory/internal/strategy/oversell"
	"github.com/lockstock/lockstock/inventory/internal/strategy/preload"
	"github.com/lockstock/lockstock/inventory/internal/strategy/queue"
)

// strategies are the values of --strategy, in the order of the help text.
var strategies = []strategy.Strategy{
	lockless.Conditional, strategy.Lock, lockless.Optimistic, lockless.Pessimistic, preload.Strategy, queue.Strategy,
	oversell.Local, oversell.None, oversell.Unfenced,
}

func strategyNames() string {
	var names []string
	for _, s := range strategies {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// strategyFlags are the flags that choose a strategy, and those that it reads.
type strategyFlags struct {
	name, relayListen string
	strategy.Settings
}

func (f *strategyFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "strategy", strategy.Lock.Name, "one of "+strategyNames()+"; the unsafe ones oversell")
	flags.BoolVar(&f.AllowUnsafe, "allow-unsafe", false, "allow a strategy that oversells")
	flags.StringVar(&f.RedisURL, "redis-url", "", "`URL` of the Redis for the strategies queue and preload; best set in the environment")
	f.Locks.AddFlags(flags, 3*time.Second, "file, with SQLite")
	flags.Lookup("lock-dsn").Usage += " (default --db-dsn)"
	flags.StringVar(&f.OnUnavailable, "lock-on-unavailable", "fail", "with the lock store down, fail answers 503, and optimistic sells under the revision check alone")
	flags.StringVar(&f.relayListen, "relay-listen", "", "`address` on which to take other replicas' commands in a rush, or off (default the host of --listen, and any port)")
	flags.IntVar(&f.Limits.BatchMax, "batch-max", 512, "most commands in one commit; 1 is a transaction per order")
	flags.IntVar(&f.Limits.QueueMax, "queue-max", 2048, "most commands waiting; more are answered 503 at once")
}

// choose returns the strategy, and fills in the settings that follow from the database's and
// from the address of the service.
func (f *strategyFlags) choose(db database, listen string) (strategy.Strategy, error) {
	i := slices.IndexFunc(strategies, func(s strategy.Strategy) bool { return s.Name == f.name })
	if i < 0 {
		return strategy.Strategy{}, fmt.Errorf("--strategy %q is not one of %s", f.name, strategyNames())
	}
	f.SQLite, f.Locks.Dir = db.driver == "sqlite", filepath.Join(db.dataDir, "locks")
	// MySQL has no default, because replicas on several hosts would not see each other's file locks.
	if strategies[i].UsesLocks && f.Locks.Backend == "" && db.driver != "mysql" {
		f.Locks.Backend = "file"
	}
	if strategies[i].UsesLocks && f.Locks.Backend == "mysql" && f.Locks.DSN == "" {
		if f.SQLite {
			return strategy.Strategy{}, errors.New("--lock-backend mysql needs --lock-dsn, because the inventory's own database is SQLite")
		}
		f.Locks.DSN, f.Locks.TLS = db.dsn, cmp.Or(f.Locks.TLS, db.tls)
	}
	return strategies[i], f.chooseRelay(listen)
}

func (f *strategyFlags) chooseRelay(listen string) error {
	if f.relayListen == "off" || f.SQLite {
		return nil
	}
	host, _, _ := net.SplitHostPort(listen) // the server says what is wrong with that
	f.RelayListen = cmp.Or(f.relayListen, net.JoinHostPort(host, "0"))
	if _, _, err := net.SplitHostPort(f.RelayListen); err != nil {
		return fmt.Errorf("--relay-listen %q is not host:port or off", f.relayListen)
	}
	return nil
}

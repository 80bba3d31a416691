// Package strategy builds the write path that --strategy names. A strategy is one
// [Strategy] value. The default is [Lock], and the others are in the packages below this one.
package strategy

import (
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/internal/lockstore"
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/inventory/internal/strategy/relay"
	"github.com/lockstock/lockstock/inventory/internal/strategy/stampede"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

// A Strategy is one way of keeping apart the batches that want the same resource.
type Strategy struct {
	Name string

	// UsesLocks and UsesRedis say which of [Parts.Locker] and [Parts.Redis] to open.
	UsesLocks, UsesRedis bool

	// Objection, if it is set, says why the strategy cannot work with some settings, in
	// words that follow its name. It returns "" if it can.
	Objection func(Settings) string

	// Start builds the write path.
	Start func(*Parts) engine.Writer
}

// Lock is the default strategy. Each batch takes the distributed locks of its resources, and
// its commit checks their revisions and fences. Packages relay and stampede stand in front of it.
var Lock = Strategy{
	Name: "lock", UsesLocks: true,
	Start: func(p *Parts) engine.Writer {
		e := p.Engine(p.Config(p.Locks()))
		usual := relay.Start(relay.Config{Listen: p.RelayListen, Engine: e, DB: p.DB, Registry: p.Metrics, Log: p.Log})
		p.OnStop(usual.Close)
		refusing := e.Twin()
		refusing.Store, refusing.Guard = store.Refusing{Store: p.DB}, engine.WhileUp(engine.NoLocks, p.DatabaseUp)
		p.OnStop(refusing.Close)
		return InFront(stampede.New(usual, refusing), e)
	},
}

// Settings are the flags that strategies read.
type Settings struct {
	Limits        engine.Limits
	Locks         backend.Config
	OnUnavailable string // "fail" or "optimistic"
	RedisURL      string
	RelayListen   string // empty for no relay
	AllowUnsafe   bool
	SQLite        bool // and not MySQL
}

// SellsWithoutLocks reports whether batches go ahead while the lock store is down.
func (s Settings) SellsWithoutLocks() bool { return s.OnUnavailable == "optimistic" }

func (st Strategy) validate(s Settings) error {
	if st.Objection != nil {
		if why := st.Objection(s); why != "" {
			return fmt.Errorf("--strategy %s %s", st.Name, why)
		}
	}
	switch {
	case s.OnUnavailable != "fail" && !s.SellsWithoutLocks():
		return fmt.Errorf("--lock-on-unavailable %q is not fail or optimistic", s.OnUnavailable)
	case st.UsesRedis && s.RedisURL == "":
		return fmt.Errorf("--strategy %s needs --redis-url", st.Name)
	case st.UsesLocks && s.Locks.Backend == "":
		return errors.New("--db-driver mysql needs --lock-backend, such as mysql, redis or etcd")
	}
	return nil
}

// Checks validates the settings, and returns doctor's checks of the stores that the strategy uses.
func (st Strategy) Checks(s Settings) (checks []doctor.Check, err error) {
	if err = st.validate(s); err == nil && st.UsesLocks {
		checks, err = lockstore.Config(s.Locks).Checks()
	}
	if err != nil || !st.UsesRedis {
		return checks, err
	}
	server, err := redisOptions(s.RedisURL)
	if err != nil {
		return nil, err
	}
	return append(checks, doctor.RedisFront(server)), nil
}

// InFront returns the write path whose commands reach an engine by way of front.
func InFront(front engine.Submitter, e *engine.Engine) engine.Writer { return inFront{front, e} }

type inFront struct {
	engine.Submitter
	behind *engine.Engine
}

func (f inFront) Blocked(r stock.Resource) bool { return f.behind.Blocked(r) }

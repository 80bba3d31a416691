// Package stack describes a deployment of the inventory, and starts it:
//
//	client ─▶ load balancer ─▶ replicas ─▶ database, lock store, Redis
//
// For example, this is three replicas behind nginx, on MySQL, with their locks in etcd:
//
//	s := stack.ForTest(t, stack.Plan{Replicas: 3, Front: stack.Nginx, SQL: server, Backend: "etcd"})
//	err := s.Client.CreateProduct(t.Context(), "kettle", 100)
package stack

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// A Plan says what to deploy. The zero value is one replica with the inventory's
// defaults, which are SQLite and file locks.
type Plan struct {
	Replicas int
	Front    Front
	Strategy string

	SQL *cluster.SQLServer // if set, Start makes a new database on it and sets DSN
	DSN string             // of a MySQL database

	Backend   string        // as for --lock-backend
	Endpoints []string      // of the lock store; without them, Start starts one, or for mysql uses DSN
	TTL       time.Duration // of the replicas' leases

	RedisAddr string   // for --redis-url; without it, Start starts a Redis if the strategy needs one
	Flags     []string // any others
}

// Alternatives has a plan for each safe strategy besides lock.
var Alternatives = []Plan{
	{Replicas: 3, Strategy: "pessimistic"},
	{Replicas: 3, Strategy: "optimistic"},
	{Replicas: 3, Strategy: "conditional"},
	{Replicas: 3, Strategy: "queue", Backend: "redis"},
	{Replicas: 3, Strategy: "preload", Backend: "redis"},
}

// A Front is what stands between the client and the replicas.
type Front int

// The fronts.
const (
	Direct   Front = iota // nothing: the client calls the replicas in turn
	Nginx                 // see [cluster.Cluster.Nginx]
	Balancer              // needs only Go: see [cluster.Balancer]
)

// ServeFlags returns the flags of `inventory serve` for the servers that the plan names.
func (p Plan) ServeFlags() (flags []string) {
	if p.Strategy != "" {
		flags = append(flags, "--strategy", p.Strategy)
	}
	if p.DSN != "" {
		flags = append(flags, "--db-driver", "mysql", "--db-dsn", p.DSN)
	}
	if slices.Equal(p.Endpoints, []string{p.DSN}) {
		flags = append(flags, LockFlags(p.Backend)...) // --lock-dsn has that default
	} else if p.Backend != "" {
		flags = append(flags, LockFlags(p.Backend, p.Endpoints...)...)
	}
	if p.TTL != 0 {
		flags = append(flags, "--lock-ttl", p.TTL.String())
	}
	if p.RedisAddr != "" {
		flags = append(flags, "--redis-url", "redis://"+p.RedisAddr)
	}
	return slices.Concat(flags, p.Flags)
}

// A Stack is a running deployment. Its processes end with their cluster.
type Stack struct {
	Plan     Plan // with the addresses of what was started for it
	Replicas cluster.Group
	Dir      string           // the data directory, which the replicas share
	Locks    cluster.Group    // if the lock store was started for this stack
	Redis    *cluster.Process // likewise
	Addrs    []string         // of the front, or else of the replicas
	Client   *shop.Client     // of those addresses
}

// ForTest starts a stack in a cluster of its own, which ends with the test.
func ForTest(tb testing.TB, p Plan) *Stack {
	tb.Helper()
	s, err := Start(tb.Context(), cluster.ForTest(tb), p)
	must.OK(tb, err)
	tb.Cleanup(s.Client.Close)
	return s
}

// Start starts the servers that the plan lacks, and then all the replicas at once. It
// returns when they are ready.
func Start(ctx context.Context, c *cluster.Cluster, p Plan) (_ *Stack, err error) {
	s := &Stack{Plan: p}
	if err := s.startStores(ctx, c); err != nil {
		return nil, err
	}
	if s.Replicas, err = c.Inventory(ctx, cmp.Or(p.Replicas, 1), append(s.Plan.ServeFlags(), "--data-dir", s.Dir)...); err != nil {
		return nil, err
	}
	if s.Addrs, err = p.Front.start(ctx, c, s.Replicas.Addrs()); err != nil {
		return nil, err
	}
	s.Client = shop.NewClient(s.Addrs...)
	return s, nil
}

func (s *Stack) startStores(ctx context.Context, c *cluster.Cluster) (err error) {
	p := &s.Plan
	if p.SQL != nil {
		if p.DSN, err = p.SQL.NewDatabase(ctx); err != nil {
			return err
		}
	}
	if p.Endpoints == nil && p.Backend == "mysql" && p.DSN != "" {
		p.Endpoints = []string{p.DSN}
	}
	if p.Endpoints == nil {
		if s.Locks, err = StartLocks(ctx, c, p.Backend); err != nil {
			return err
		}
		p.Endpoints = s.Locks.Addrs()
	}
	if p.RedisAddr == "" && (p.Strategy == "queue" || p.Strategy == "preload") {
		nodes, err := c.Redis(ctx, 1)
		if err != nil {
			return err
		}
		s.Redis, p.RedisAddr = nodes[0], nodes[0].Addr
	}
	s.Dir, err = c.TempDir()
	return err
}

func (f Front) start(ctx context.Context, c *cluster.Cluster, replicas []string) (addrs []string, err error) {
	switch f {
	case Nginx:
		nginx, err := c.Nginx(ctx, replicas...)
		if err != nil {
			return nil, err
		}
		return []string{nginx.Addr}, nil
	case Balancer:
		balancer, err := c.Balancer(replicas...)
		if err != nil {
			return nil, err
		}
		return []string{balancer.Addr}, nil
	default:
		return replicas, nil
	}
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

const (
	replicas    = 3
	connections = 86 * replicas
)

// A contender is a way to sell: a strategy of the inventory, or else the textbook service.
type contender struct {
	strategy, backend string
	unbatched         bool
	eventless         bool // built with the tag noevents
	relayless         bool
	fleet             int // replicas, if not the usual number
	pool              int // of a replica of the textbook service
}

// The best size of pool depends on the workload and the machine, so ours is always
// compared with the best of these.
var baselines = []contender{{pool: 4}, {pool: 16}, {pool: connections / replicas}}

func lockOn(backend string) contender { return contender{strategy: "lock", backend: backend} }

func (c contender) textbook() bool { return c.pool > 0 }

func (c contender) withoutBatches() contender {
	c.unbatched = true
	return c
}

func (c contender) withoutEvents() contender {
	c.eventless = true
	return c
}

func (c contender) String() string {
	name := c.strategy
	switch {
	case c.textbook():
		name = fmt.Sprintf("textbook UPDATE, pool of %d", c.pool)
	case c.backend != "":
		name += " on " + c.backend
	}
	if c.unbatched {
		name += ", unbatched"
	}
	if c.fleet > 0 {
		name += fmt.Sprintf(" ×%d", c.fleet)
	}
	if c.relayless {
		name += ", without the relay"
	}
	if c.eventless {
		name += ", without events"
	}
	return name
}

// A deployment is a contender's replicas, on a database of their own.
type deployment struct {
	contender
	replicas cluster.Group
	server   *cluster.SQLServer
	dsn      string

	// Its locks have one of their own, so as not to wait for the leases of the last, which was killed.
	namespace string
}

// deploy returns a deployment that has warmed up.
func (r *rig) deploy(ctx context.Context, server *cluster.SQLServer, c contender) (*deployment, error) {
	dsn, err := server.NewDatabase(ctx)
	if err != nil {
		return nil, err
	}
	start := r.startInventory
	if c.textbook() {
		start = r.startTextbook
	}
	d := &deployment{contender: c, server: server, dsn: dsn, namespace: fmt.Sprint("bench", len(r.cluster.Processes()))}
	if d.replicas, err = start(ctx, d); err != nil {
		return nil, fmt.Errorf("%v: %w", c, err)
	}
	_, err = d.sell(ctx, sale{products: 1, connections: 30, duration: r.duration / 5, warmUp: true})
	return d, err
}

func (r *rig) startInventory(ctx context.Context, d *deployment) (cluster.Group, error) {
	c := d.contender
	plan := stack.Plan{Replicas: cmp.Or(c.fleet, replicas), Strategy: c.strategy, DSN: d.dsn, Backend: c.backend}
	if c.unbatched {
		plan.Flags = []string{"--batch-max", "1"}
	}
	if c.relayless {
		plan.Flags = append(plan.Flags, "--relay-listen", "off")
	}
	if c.backend != "" && c.backend != "lockd" {
		plan.Flags = append(plan.Flags, "--lock-namespace", d.namespace)
	}
	var err error
	if c.backend != "mysql" { // whose locks are in the inventory's own database
		if plan.Endpoints, err = r.store(ctx, c.backend); err != nil {
			return nil, err
		}
	}
	if c.strategy == "queue" || c.strategy == "preload" {
		plan.RedisAddr = plan.Endpoints[0]
	}
	if c.eventless {
		return r.cluster.EventlessInventory(ctx, plan.Replicas, plan.ServeFlags()...)
	}
	s, err := stack.Start(ctx, r.cluster, plan)
	if err != nil {
		return nil, err
	}
	return s.Replicas, nil
}

func (r *rig) startTextbook(ctx context.Context, d *deployment) (cluster.Group, error) {
	group := make(cluster.Group, replicas)
	for i := range group {
		addr, err := r.cluster.ReserveAddr()
		if err != nil {
			return nil, err
		}
		group[i], err = r.cluster.Prepare(cluster.Command{
			Addr: addr, Argv: []string{"textbook", "-listen", addr, "-dsn", d.dsn, "-pool", strconv.Itoa(d.pool)},
			Probe: func(ctx context.Context) error {
				_, err := shop.Ask(ctx, addr, "GET /", "") // any answer will do
				return err
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return group, group.Start(ctx)
}

// remove drops the database too, or the next contender would pay for flushing it.
func (d *deployment) remove(ctx context.Context) error {
	for _, p := range d.replicas {
		p.Kill()
	}
	config, err := mysql.ParseDSN(d.dsn)
	if err != nil {
		return err
	}
	return d.server.Run(ctx, "DROP DATABASE "+config.DBName)
}

// peakMiB returns the most that any replica has had resident.
func (d *deployment) peakMiB() (peak float64, err error) {
	for _, p := range d.replicas {
		mib, err := p.PeakMiB()
		if err != nil {
			return 0, err
		}
		peak = max(peak, mib)
	}
	return peak, nil
}

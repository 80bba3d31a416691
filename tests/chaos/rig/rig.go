// Package rig is the deployment that the chaos tests break:
//
//	nginx ─▶ inventory ×3 ─┬─ toxiproxy ─▶ one address ─▶ MySQL │ a pair │ a group of 3
//	                       └─ toxiproxy ─▶ Redis ×3 │ etcd ×3 │ ZooKeeper ◀─ lockd ×2
//
// With the backend MySQL, the locks are in the database, and share its link.
package rig

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
)

// The replicas' settings.
const (
	TTL            = 2 * time.Second // the least that etcd grants
	RequestTimeout = 4 * time.Second
)

// A Setup is how the replicas are run.
type Setup struct {
	Topology Topology
	Released bool // they run the program of [cluster.Release]
	Backend  Backend
	Strategy string // if it is a safe one other than lock
	Flags    string // more of them, with spaces between
}

// A Rig serves one round at a time, and any number in turn.
type Rig struct {
	Addr         string // of nginx
	Replicas     []*Replica
	ReplicaAddrs []string // which go past nginx
	DB           *sql.DB  // the replicas' database, by a link that has no faults

	Topology Topology
	MySQL    *cluster.SQLServer // to which the database's address leads
	Pair     *cluster.SQLPair   // if the topology is one
	Group    *cluster.SQLGroup  // likewise

	Setup Setup            // as last deployed
	Store *Store           // of that setup
	Redis *cluster.Process // at --redis-url, from the first setup that names a strategy

	cluster *cluster.Cluster
	traps   *cluster.Traps
	address *cluster.Balancer // stands for the database's name in DNS
	dsn     string            // at that address
	stores  map[Backend]*Store
	clients []io.Closer
}

// New returns a rig that can [Rig.Deploy] the setups of one topology. The caller must close it.
func New(ctx context.Context, topology Topology) (*Rig, error) {
	c, err := cluster.New()
	if err != nil {
		return nil, err
	}
	r := &Rig{Topology: topology, cluster: c, stores: map[Backend]*Store{}}
	if err = r.startMySQL(ctx); err == nil {
		err = r.addReplicas(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Rig) addReplicas(ctx context.Context) error {
	processes, traps, err := r.cluster.TrappedInventory(3)
	if err != nil {
		return err
	}
	for _, process := range processes {
		p := &Replica{Process: process, links: map[*cluster.Process]*Link{}}
		r.Replicas = append(r.Replicas, p)
		if p.Database, err = newLink(r.cluster, r.MySQL.Process, r.address.Addr); err != nil {
			return err
		}
		p.links[r.MySQL.Process] = p.Database
	}
	nginx, err := r.cluster.Nginx(ctx, processes.Addrs()...)
	if err != nil {
		return err
	}
	r.Addr, r.ReplicaAddrs, r.traps = nginx.Addr, processes.Addrs(), traps
	return nil
}

// Deploy starts the replicas with a setup, unless they have it already. The release
// gets a new database, which today's program has not migrated.
func (r *Rig) Deploy(ctx context.Context, setup Setup) (err error) {
	if setup == r.Setup && !setup.Released {
		return nil
	}
	if setup.Released || r.DB == nil {
		if err := r.newDatabase(ctx); err != nil {
			return err
		}
	}
	if r.Store, err = r.store(ctx, setup.Backend); err != nil {
		return err
	}
	r.Setup = setup
	for _, p := range r.Replicas {
		p.Kill()
		if err := r.Configure(ctx, p, setup); err != nil {
			return err
		}
	}
	return r.Heal(ctx)
}

// Configure gives one replica a setup, from its next start.
func (r *Rig) Configure(ctx context.Context, p *Replica, setup Setup) error {
	store, err := r.store(ctx, setup.Backend)
	if err != nil {
		return err
	}
	p.Setup, p.Store, p.Locks = setup, store, nil
	plan := stack.Plan{
		Strategy: setup.Strategy, Backend: string(setup.Backend), TTL: TTL,
		DSN:   strings.Replace(r.dsn, r.address.Addr, p.Database.addr, 1),
		Flags: append([]string{"--request-timeout", RequestTimeout.String()}, strings.Fields(setup.Flags)...),
	}
	if setup.Backend == MySQL {
		p.Locks = []*Link{p.Database}
	}
	for _, node := range store.Nodes {
		link, err := p.linkTo(r.cluster, node)
		if err != nil {
			return err
		}
		p.Locks, plan.Endpoints = append(p.Locks, link), append(plan.Endpoints, link.addr)
	}
	if setup.Strategy != "" { // those that need no Redis ignore it
		if plan.RedisAddr, err = r.redisAddr(ctx); err != nil {
			return err
		}
	}
	build := cluster.FailpointsBinary
	if setup.Released {
		build = cluster.ReleasedInventoryBinary
	}
	binary, err := build()
	if err != nil {
		return err
	}
	p.SetBinary(binary)
	p.SetFlags(plan.ServeFlags()...)
	return nil
}

// redisAddr starts the strategies' Redis when it is first needed.
func (r *Rig) redisAddr(ctx context.Context) (string, error) {
	if r.Redis == nil {
		nodes, err := r.cluster.Redis(ctx, 1)
		if err != nil {
			return "", err
		}
		r.Redis = nodes[0]
	}
	return r.Redis.Addr, nil
}

// Catch returns, frozen, the next replica to reach a step with a resource.
func (r *Rig) Catch(ctx context.Context, step cluster.Step, resource string) (*Replica, error) {
	caught, err := r.traps.Catch(ctx, step, resource)
	if err != nil {
		return nil, err
	}
	return r.Replicas[slices.IndexFunc(r.Replicas, func(p *Replica) bool { return p.Process == caught })], nil
}

// Heal mends every link, thaws every process and starts those that were ended. It
// fails if one has crashed.
func (r *Rig) Heal(ctx context.Context) error {
	for _, p := range r.Replicas {
		for _, link := range p.links {
			link.heal()
		}
	}
	var ended cluster.Group
	for _, p := range r.cluster.Processes() {
		if !p.Running() {
			ended = append(ended, p)
		} else if err := p.Thaw(); err != nil {
			return err
		}
	}
	return ended.Start(ctx)
}

// SaveLogs copies the log of every process into a directory.
func (r *Rig) SaveLogs(dir string) error {
	var errs []error
	for _, p := range r.cluster.Processes() {
		log, err := p.Log()
		name := strings.NewReplacer(" at ", "-", ":", "-").Replace(p.String()) + ".log"
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, name), []byte(log), 0o600))
	}
	return errors.Join(errs...)
}

// Close ends every process, and reports those that crashed.
func (r *Rig) Close() error {
	var errs []error
	for _, client := range r.clients {
		errs = append(errs, client.Close())
	}
	for _, p := range r.Replicas {
		for _, link := range p.links {
			link.close()
		}
	}
	return errors.Join(append(errs, r.cluster.Close())...)
}

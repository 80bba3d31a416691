package rig

import (
	"context"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
)

// A Backend is a kind of lock store, named as for --lock-backend.
type Backend string

// The backends.
const (
	Redis     Backend = "redis"
	Etcd      Backend = "etcd"
	MySQL     Backend = "mysql" // in the replicas' own database
	ZooKeeper Backend = "zookeeper"
)

// A Store is the servers of one backend.
type Store struct {
	Backend Backend
	Nodes   cluster.Group // none for MySQL
	Locker  *lock.Locker  // by links that have no faults

	endpoints []string
	lockd     *Lockd
}

// Lockd is two lockd on one store.
type Lockd struct {
	Replicas cluster.Group
	Locker   *lock.Locker // a client of both
}

// store returns a backend's store, which starts when it is first needed.
func (r *Rig) store(ctx context.Context, b Backend) (s *Store, err error) {
	if s := r.stores[b]; s != nil {
		return s, nil
	}
	s = &Store{Backend: b}
	switch b {
	case MySQL:
		s.endpoints = []string{r.dsn}
	case Etcd: // three members, so that a minority can be lost
		s.Nodes, err = r.cluster.Etcd(ctx, 3, "--auto-compaction-retention", "1m")
	default:
		s.Nodes, err = stack.StartLocks(ctx, r.cluster, string(b))
	}
	if err != nil {
		return nil, err
	}
	s.endpoints = append(s.endpoints, s.Nodes.Addrs()...)
	if s.Locker, err = r.openLocker(string(b), s.endpoints); err != nil {
		return nil, err
	}
	r.stores[b] = s
	return s, nil
}

// Lockd returns the lockd of the deployed store, which start when first needed.
func (r *Rig) Lockd(ctx context.Context) (*Lockd, error) {
	s := r.Store
	if s.lockd != nil {
		return s.lockd, nil
	}
	replicas, err := r.cluster.Lockd(ctx, 2, append(stack.LockFlags(string(s.Backend), s.endpoints...), "--lock-ttl", TTL.String())...)
	if err != nil {
		return nil, err
	}
	locker, err := r.openLocker("lockd", replicas.Addrs())
	if err != nil {
		return nil, err
	}
	s.lockd = &Lockd{replicas, locker}
	return s.lockd, nil
}

func (r *Rig) openLocker(name string, endpoints []string) (*lock.Locker, error) {
	locker, err := stack.OpenLocker(name, TTL, endpoints...)
	if err == nil {
		r.clients = append(r.clients, locker)
	}
	return locker, err
}

package main

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
)

const (
	replicaCount = 3
	lockTTL      = 2 * time.Second
)

// A stage is what the deployments share.
type stage struct {
	cluster *cluster.Cluster
	etcd    string // its endpoint
}

// A deployment is replicas on one SQLite database, behind a load balancer.
type deployment struct {
	*balancer
	replicas cluster.Group
}

func (s *stage) deploySafe(ctx context.Context) (*deployment, error) {
	return s.deploy(ctx, "--lock-backend", "etcd", "--lock-endpoints", s.etcd, "--lock-ttl", lockTTL.String())
}

func (s *stage) deployUnsafe(ctx context.Context) (*deployment, error) {
	return s.deploy(ctx, "--strategy", "unsafe-local", "--allow-unsafe")
}

func (s *stage) deploy(ctx context.Context, flags ...string) (*deployment, error) {
	dir, err := s.cluster.TempDir()
	if err != nil {
		return nil, err
	}
	replicas, err := s.cluster.Inventory(ctx, replicaCount, append(flags, "--data-dir", dir)...)
	if err != nil {
		return nil, err
	}
	b, err := startBalancer(replicas.Addrs())
	return &deployment{balancer: b, replicas: replicas}, err
}

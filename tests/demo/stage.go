package main

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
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

// deploySafe starts replicas that share one SQLite database, and their locks in etcd.
func (s *stage) deploySafe(ctx context.Context) (*stack.Stack, error) {
	return stack.Start(ctx, s.cluster, stack.Plan{Replicas: replicaCount, Front: stack.Balancer, Backend: "etcd", Endpoints: []string{s.etcd}, TTL: lockTTL})
}

// deployUnsafe starts replicas that share one SQLite database, but no lock.
func (s *stage) deployUnsafe(ctx context.Context) (*stack.Stack, error) {
	return stack.Start(ctx, s.cluster, stack.Plan{Replicas: replicaCount, Front: stack.Balancer, Strategy: "unsafe-local", Flags: []string{"--allow-unsafe"}})
}

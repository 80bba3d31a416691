package main

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"go.etcd.io/etcd/server/v3/embed"

	"github.com/lockstock/lockstock/tests/cluster"
)

const (
	replicaCount = 3
	lockTTL      = 2 * time.Second // the least that etcd grants
)

// A stage is what the deployments share.
type stage struct {
	cluster *cluster.Cluster
	etcd    string // host:port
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

// startEtcd starts a single-node etcd inside this process.
func startEtcd(ctx context.Context, c *cluster.Cluster) (*embed.Etcd, error) {
	dir, err := c.TempDir()
	if err != nil {
		return nil, err
	}
	anyPort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config := embed.NewConfig()
	config.Dir, config.LogLevel = dir, "fatal"
	config.ListenClientUrls, config.ListenPeerUrls = anyPort, anyPort
	config.AutoCompactionMode, config.AutoCompactionRetention = embed.CompactorModePeriodic, "5m"
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("start etcd: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case <-ctx.Done():
		etcd.Server.Stop() // or Close would wait for it to be ready
		etcd.Close()
		return nil, fmt.Errorf("start etcd: %w", ctx.Err())
	}
}

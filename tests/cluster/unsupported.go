package cluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// Sentinel starts a Redis Sentinel that monitors nothing.
func (c *Cluster) Sentinel(ctx context.Context) (*Process, error) {
	server, err := redisServer.find()
	if err != nil {
		return nil, err
	}
	p, err := c.newProcess("sentinel")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(p.Dir, "sentinel.conf") // it insists on a file that it can rewrite
	p.argv, p.probe = []string{server, config, "--sentinel"}, redisProbe(p.Addr, nil)
	p.prepare = func(context.Context) error {
		return os.WriteFile(config, fmt.Appendf(nil, "bind %s\nport %s\n", loopback, p.port()), 0o600)
	}
	return p, p.Start(ctx)
}

// RedisClusterNode starts a node of a Redis Cluster, which has no hash slots yet. It takes
// Redis 7, which is the first that lets its second port be chosen.
func (c *Cluster) RedisClusterNode(ctx context.Context) (*Process, error) {
	bus, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	_, port, err := net.SplitHostPort(bus)
	if err != nil {
		return nil, err
	}
	nodes, err := c.Redis(ctx, 1, "--cluster-enabled", "yes", "--cluster-port", port)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// It is found by its client, so that it is installed apart from the oldest etcd that is supported.
var tooOldEtcd = program{title: "etcd 3.3", binary: "etcdctl", version: "etcdctl version: 3.3.", conda: "etcd=3.3"}

// TooOldEtcd starts an etcd 3.3 of one member.
func (c *Cluster) TooOldEtcd(ctx context.Context) (Group, error) {
	client, err := tooOldEtcd.find()
	if err != nil {
		return nil, err
	}
	peer, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	p, err := c.newProcess("etcd")
	if err != nil {
		return nil, err
	}
	url := origin(p.Addr, nil)
	p.argv = []string{
		filepath.Join(filepath.Dir(client), "etcd"), "--listen-client-urls", url, "--advertise-client-urls", url, "--listen-peer-urls", origin(peer, nil),
		"--initial-advertise-peer-urls", origin(peer, nil), "--initial-cluster", "default=" + origin(peer, nil),
	}
	p.probe = httpProbe(p.Addr, "/health")
	return Group{p}, p.Start(ctx)
}

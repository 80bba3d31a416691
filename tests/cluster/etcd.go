package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// Debian's package would start an etcd of its own as a system service.
var oldestEtcd = program{title: "etcd 3.4", binary: "etcd", version: "etcd Version: 3.4.", conda: "etcd=3.4"}

// Etcd starts an etcd of n members, whose addresses are their client addresses.
// The flags override the defaults. A member of several that has lost its data
// rejoins only after it has been removed and added again with [Etcdctl].
func (c *Cluster) Etcd(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.etcd(ctx, n, nil, flags)
}

// OldestEtcd is [Cluster.Etcd] with 3.4, the oldest version that is supported.
func (c *Cluster) OldestEtcd(ctx context.Context, n int, flags ...string) (Group, error) {
	server, err := oldestEtcd.find()
	if err != nil {
		return nil, err
	}
	return c.etcdFrom(ctx, server, n, nil, flags)
}

// Etcdctl returns the path of etcd's client, which comes with the oldest server.
func Etcdctl() (string, error) {
	server, err := oldestEtcd.find()
	return filepath.Join(filepath.Dir(server), "etcdctl"), err
}

// EtcdLeader returns the member that leads an etcd whose members all answer.
func EtcdLeader(ctx context.Context, members Group) (*Process, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: members.Addrs(), Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for _, p := range members {
		status, err := client.Status(ctx, p.Addr)
		if err != nil {
			return nil, fmt.Errorf("ask %v who leads: %w", p, err)
		}
		if status.Leader == status.Header.MemberId {
			return p, nil
		}
	}
	return nil, errors.New("etcd has no leader")
}

func (c *Cluster) etcd(ctx context.Context, n int, secure *tls.Config, flags []string) (Group, error) {
	server, err := buildEtcd()
	if err != nil {
		return nil, err
	}
	return c.etcdFrom(ctx, server, n, secure, flags)
}

func (c *Cluster) etcdFrom(ctx context.Context, server string, n int, secure *tls.Config, flags []string) (Group, error) {
	members, err := c.newGroup("etcd", n)
	if err != nil {
		return nil, err
	}
	peers, roster := make([]string, n), make([]string, n)
	for i, p := range members {
		addr, err := c.ReserveAddr()
		if err != nil {
			return nil, err
		}
		peers[i] = "http://" + addr
		roster[i] = fmt.Sprintf("%s=%s", p.port(), peers[i])
	}
	for i, p := range members {
		p.argv = append([]string{
			server, "--name", p.port(), "--data-dir", "data", "--log-level", "warn",
			"--listen-client-urls", origin(p.Addr, secure), "--advertise-client-urls", origin(p.Addr, secure),
			"--listen-peer-urls", peers[i], "--initial-advertise-peer-urls", peers[i],
			"--initial-cluster", strings.Join(roster, ","),
		}, flags...)
		p.probe = httpsProbe(p.Addr, "/health", secure)
	}
	return members, members.Start(ctx)
}

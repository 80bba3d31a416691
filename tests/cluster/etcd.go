package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// Etcd starts an etcd of n members, whose addresses are their client addresses.
// The flags override the defaults. A member of several cannot rejoin once it has
// lost its data: wipe them all, and start the group.
func (c *Cluster) Etcd(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.etcd(ctx, n, nil, flags)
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

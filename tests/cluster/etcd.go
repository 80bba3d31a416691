package cluster

import (
	"context"
	"fmt"
	"strings"
)

// Etcd starts an etcd of n members, whose addresses are their client addresses.
// The flags override the defaults. A member of several cannot rejoin once it has
// lost its data: wipe them all, and start the group.
func (c *Cluster) Etcd(ctx context.Context, n int, flags ...string) (Group, error) {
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
			"--listen-client-urls", "http://" + p.Addr, "--advertise-client-urls", "http://" + p.Addr,
			"--listen-peer-urls", peers[i], "--initial-advertise-peer-urls", peers[i],
			"--initial-cluster", strings.Join(roster, ","),
		}, flags...)
		p.probe = httpProbe(p.Addr, "/health")
	}
	return members, members.Start(ctx)
}

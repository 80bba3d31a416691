package cluster

import (
	"context"
	"crypto/tls"
)

// Inventory starts n replicas of `inventory serve` at once, with the flags and
// an address each, and waits until /readyz answers 200. Each has a working
// directory, and so a default data directory, of its own.
func (c *Cluster) Inventory(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "inventory", InventoryBinary, n, nil, "/readyz", flags)
}

// UnreadyInventory is [Cluster.Inventory] for a replica that may never be able to
// work. It waits only for /healthz.
func (c *Cluster) UnreadyInventory(ctx context.Context, flags ...string) (Group, error) {
	return c.service(ctx, "inventory", InventoryBinary, 1, nil, "/healthz", flags)
}

// Lockd is [Cluster.Inventory] for `lockd serve`.
func (c *Cluster) Lockd(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "lockd", LockdBinary, n, nil, "/readyz", flags)
}

func (c *Cluster) service(ctx context.Context, name string, build func() (string, error), n int, secure *tls.Config, probePath string, flags []string) (Group, error) {
	binary, err := build()
	if err != nil {
		return nil, err
	}
	replicas, err := c.newGroup(name, n)
	if err != nil {
		return nil, err
	}
	for _, p := range replicas {
		p.argv = append([]string{binary, "serve", "--listen", p.Addr}, flags...)
		p.probe = httpsProbe(p.Addr, probePath, secure)
	}
	return replicas, replicas.Start(ctx)
}

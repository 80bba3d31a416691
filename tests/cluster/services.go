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

// EventlessInventory is [Cluster.Inventory] built to write no events, for measuring what they cost.
func (c *Cluster) EventlessInventory(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "inventory", buildEventless, n, nil, "/readyz", flags)
}

// Unready starts one replica of "inventory" or "lockd" that may never be able to work.
// It waits only for /healthz.
func (c *Cluster) Unready(ctx context.Context, name string, flags ...string) (*Process, error) {
	replicas, err := c.service(ctx, name, commands[name], 1, nil, "/healthz", flags)
	if err != nil {
		return nil, err
	}
	return replicas[0], nil
}

// Lockd is [Cluster.Inventory] for `lockd serve`.
func (c *Cluster) Lockd(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "lockd", LockdBinary, n, nil, "/readyz", flags)
}

// ReleasedInventory is [Cluster.Inventory] with the program of [Release].
func (c *Cluster) ReleasedInventory(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "inventory", ReleasedInventoryBinary, n, nil, "/readyz", flags)
}

// ReleasedLockd is [Cluster.Lockd] with the program of [Release].
func (c *Cluster) ReleasedLockd(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.service(ctx, "lockd", ReleasedLockdBinary, n, nil, "/readyz", flags)
}

// SetBinary replaces the program that a process runs, from its next start.
func (p *Process) SetBinary(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.argv[0] = path
}

// SetFlags replaces the flags of an inventory or a lockd, from its next start.
func (p *Process) SetFlags(flags ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flags = flags
}

func (c *Cluster) service(ctx context.Context, name string, build func() (string, error), n int, secure *tls.Config, probePath string, flags []string) (Group, error) {
	replicas, err := c.newService(name, build, n, secure, probePath)
	if err != nil {
		return nil, err
	}
	for _, p := range replicas {
		p.SetFlags(flags...)
	}
	return replicas, replicas.Start(ctx)
}

// newService returns replicas that have yet to be started.
func (c *Cluster) newService(name string, build func() (string, error), n int, secure *tls.Config, probePath string) (Group, error) {
	binary, err := build()
	if err != nil {
		return nil, err
	}
	replicas, err := c.newGroup(name, n)
	for _, p := range replicas {
		p.argv = []string{binary, "serve", "--listen", p.Addr}
		p.probe = httpsProbe(p.Addr, probePath, secure)
	}
	return replicas, err
}

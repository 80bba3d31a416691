package cluster

import "context"

// Inventory starts n replicas of `inventory serve` at once, with the flags and
// an address each, and waits until /readyz answers 200. Each has a working
// directory, and so a default data directory, of its own.
func (c *Cluster) Inventory(ctx context.Context, n int, flags ...string) (Group, error) {
	binary, err := InventoryBinary()
	if err != nil {
		return nil, err
	}
	replicas, err := c.newGroup("inventory", n)
	if err != nil {
		return nil, err
	}
	for _, p := range replicas {
		p.argv = append([]string{binary, "serve", "--listen", p.Addr}, flags...)
		p.probe = httpProbe(p.Addr, "/readyz")
	}
	return replicas, replicas.Start(ctx)
}

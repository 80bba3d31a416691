//go:build !short

package e2e

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

// lockd returns a subcommand of lockd, on the deployment's lock store.
func (d *deployment) lockd(t *testing.T, subcommand string, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := cluster.LockdBinary()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), binary, slices.Concat([]string{subcommand}, d.lockFlags, args)...)
	cmd.Stderr = t.Output()
	return cmd
}

func lockdRunPausesOneProduct(t *testing.T, d *deployment) {
	paused, other := newProduct(t, d.client, 5), newProduct(t, d.client, 5)
	stocktake := d.lockd(t, "run", "product/"+paused, "--owner", "stocktake", "--lock-ttl", "10s", "--", "sh", "-c", "echo started; cat")
	stdin, err := stocktake.StdinPipe()
	check(t, err)
	stdout, err := stocktake.StdoutPipe()
	check(t, err)
	check(t, stocktake.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	check(t, err)

	sale := &shop.Sale{Client: d.client}
	var buyer errgroup.Group
	buyer.Go(func() error { return sale.Buy(t.Context(), one(paused)) })
	await(t, "lockd ls to show a replica behind the stocktake", func() bool {
		out, err := d.lockd(t, "ls", "product/"+paused, "--json").Output()
		check(t, err)
		var listed struct{ Locks []lock.Status }
		check(t, json.Unmarshal(out, &listed))
		l := listed.Locks[0]
		return l.Holders[0].Owner == "stocktake" && len(l.Waiters) > 0 &&
			slices.ContainsFunc(d.replicas, func(p *cluster.Process) bool { return p.Owns(l.Waiters[0].Owner) })
	})
	check(t, sale.Run(t.Context(), 3, shop.Buyers(3, one(other))))
	wantProduct(t, d.client, other, shop.Product{Stock: 2, Sold: 3, Version: 4})
	wantProduct(t, d.client, paused, shop.Product{Stock: 5, Version: 1})

	check(t, stdin.Close())
	check(t, stocktake.Wait())
	check(t, buyer.Wait())
	wantProduct(t, d.client, paused, shop.Product{Stock: 4, Sold: 1, Version: 2})
}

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
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// lockd returns a subcommand of lockd, on the deployment's lock store.
func (d *deployment) lockd(t *testing.T, subcommand string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must.Get(cluster.LockdBinary()), slices.Concat([]string{subcommand}, stack.LockFlags(d.Plan.Backend, d.Plan.Endpoints...), args)...)
	cmd.Stderr = t.Output()
	return cmd
}

func lockdRunPausesOneProduct(t *testing.T, d *deployment) {
	paused, other := newProduct(t, d.Client, 5), newProduct(t, d.Client, 5)
	stocktake := d.lockd(t, "run", "product/"+paused, "--owner", "stocktake", "--lock-ttl", "10s", "--", "sh", "-c", "echo started; cat")
	stdin, err := stocktake.StdinPipe()
	must.OK(t, err)
	stdout, err := stocktake.StdoutPipe()
	must.OK(t, err)
	must.OK(t, stocktake.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must.OK(t, err)

	sale := &shop.Sale{Client: d.Client}
	var buyer errgroup.Group
	buyer.Go(func() error { return sale.Buy(t.Context(), shop.One(paused)) })
	must.Await(t, "lockd ls to show a replica behind the stocktake", func() bool {
		out, err := d.lockd(t, "ls", "product/"+paused, "--json").Output()
		must.OK(t, err)
		var listed struct{ Locks []lock.Status }
		must.OK(t, json.Unmarshal(out, &listed))
		l := listed.Locks[0]
		return l.Holders[0].Owner == "stocktake" && len(l.Waiters) > 0 &&
			slices.ContainsFunc(d.Replicas, func(p *cluster.Process) bool { return p.Owns(l.Waiters[0].Owner) })
	})
	must.OK(t, sale.Run(t.Context(), 3, shop.Buyers(3, shop.One(other))))
	wantProduct(t, d.Client, other, shop.Product{Stock: 2, Sold: 3, Version: 4})
	wantProduct(t, d.Client, paused, shop.Product{Stock: 5, Version: 1})

	must.OK(t, stdin.Close())
	must.OK(t, stocktake.Wait())
	must.OK(t, buyer.Wait())
	wantProduct(t, d.Client, paused, shop.Product{Stock: 4, Sold: 1, Version: 2})
}

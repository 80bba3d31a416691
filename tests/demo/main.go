// Command demo runs one flash sale on three replicas twice, without and with the
// distributed lock, and compares the results. With -serve it keeps the replicas
// up instead. It needs only Go, and runs from anywhere in the checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/lockstock/lockstock/pkg/embedetcd"
	"github.com/lockstock/lockstock/tests/cluster"
)

func main() {
	keepUp := flag.Bool("serve", false, "keep the replicas up, and print requests to try")
	flag.Parse()
	show := compare
	if *keepUp {
		show = serve
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, show)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted.")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, show func(context.Context, *stage, screen) error) (err error) {
	out := newScreen(os.Stdout)
	if err := out.while("Building the inventory", func() error {
		_, err := cluster.InventoryBinary()
		return err
	}); err != nil {
		return err
	}
	c, err := cluster.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	dir, err := c.TempDir()
	if err != nil {
		return err
	}
	etcd, err := embedetcd.Start(ctx, dir)
	if err != nil {
		return err
	}
	defer etcd.Close()
	return show(ctx, &stage{cluster: c, etcd: etcd.Endpoint()}, out)
}

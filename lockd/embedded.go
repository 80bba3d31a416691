package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/embedetcd"
)

// maxFenceAbove leaves seven trillion fences before 2^53, which none may reach.
const maxFenceAbove = 9_000_000_000_000_000

// embeddedEtcd is the settings of the etcd that serve runs when it is given no backend.
type embeddedEtcd struct{ fenceAbove int64 }

func (e *embeddedEtcd) addFlags(flags *pflag.FlagSet) {
	flags.Int64Var(&e.fenceAbove, "fence-above", 0, "make the embedded etcd's new fences higher than this `fence`, as after a restore")
}

func (e *embeddedEtcd) validate(backend string) error {
	switch {
	case e.fenceAbove < 0 || e.fenceAbove > maxFenceAbove:
		return fmt.Errorf("--fence-above %d is not from 0 to %d, which leaves room for fences under 2^53", e.fenceAbove, maxFenceAbove)
	case e.fenceAbove > 0 && backend != embedded:
		return fmt.Errorf("--fence-above is only for the embedded etcd, and not for --lock-backend %s", backend)
	}
	return nil
}

func (e *embeddedEtcd) start(ctx context.Context, dataDir string) (*embedetcd.Server, error) {
	return embedetcd.StartAbove(ctx, dataDir, e.fenceAbove)
}

package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/embedetcd"
)

// embeddedEtcd is the settings of the etcd that serve runs when it is given no backend.
type embeddedEtcd struct{}

func (*embeddedEtcd) addFlags(*pflag.FlagSet) {}

func (*embeddedEtcd) start(ctx context.Context, dataDir string) (*embedetcd.Server, error) {
	return embedetcd.Start(ctx, dataDir)
}

package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/stack"
)

// A rig is one section's servers.
type rig struct {
	options
	cluster  *cluster.Cluster
	stores   map[string][]string // the addresses of each lock backend that has been started
	versions map[string]string
}

func newRig(c *cluster.Cluster, o options) *rig {
	return &rig{options: o, cluster: c, stores: map[string][]string{}, versions: map[string]string{}}
}

func (r *rig) versionList() string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(r.versions)) {
		list = append(list, name+" "+r.versions[name])
	}
	return strings.Join(list, ", ")
}

// startMySQL starts a server that syncs its redo log and its binary log at every commit.
func (r *rig) startMySQL(ctx context.Context) (*cluster.SQLServer, error) {
	server, err := r.cluster.SQL(ctx, cluster.Preferred,
		"--innodb-buffer-pool-size=1G", "--innodb-flush-log-at-trx-commit=1", "--log-bin=binlog", "--sync-binlog=1")
	if err != nil {
		return nil, err
	}
	var version string
	err = server.Get(ctx, "SELECT VERSION()", &version)
	r.versions["MySQL"] = version // MariaDB's has its name in it
	return server, err
}

// store returns a lock backend's addresses, and starts it the first time. The members of
// a larger etcd or ZooKeeper would queue for one disk, as they never do in earnest.
func (r *rig) store(ctx context.Context, backend string) (addrs []string, err error) {
	if addrs, ok := r.stores[backend]; ok {
		return addrs, nil
	}
	if backend == "mysql" {
		server, err := r.startMySQL(ctx)
		if err != nil {
			return nil, err
		}
		dsn, err := server.NewDatabase(ctx)
		r.stores[backend] = []string{dsn}
		return r.stores[backend], err
	}
	group, err := stack.StartLocks(ctx, r.cluster, backend)
	if err != nil {
		return nil, err
	}
	switch backend {
	case "redis":
		r.versions["Redis"], err = ask(ctx, group[0].Addr, "INFO server\r\nQUIT\r\n", `redis_version:([\d.]+)`)
	case "etcd":
		r.versions["etcd"] = moduleVersion("go.etcd.io/etcd/client/v3") // the server is built from the same release
	case "zookeeper":
		r.versions["ZooKeeper"], err = ask(ctx, group[0].Addr, "srvr", `version: ([\d.]+)`)
	}
	r.stores[backend] = group.Addrs()
	return group.Addrs(), err
}

package cluster

import (
	"context"
	"errors"
	"os"
)

// It is a library, which MariaDB loads: see galeraLibrary.
var galera = program{title: "Galera", debian: []string{"galera-4"}}

func galeraLibrary() (string, error) {
	const path = "/usr/lib/galera/libgalera_smm.so"
	if _, err := os.Stat(path); err != nil {
		return "", errors.New("the Galera library is not installed: run `sudo apt-get install galera-4`")
	}
	return path, nil
}

// Galera starts a MariaDB that is the only node of a Galera cluster.
func (c *Cluster) Galera(ctx context.Context) (*SQLServer, error) {
	library, err := galeraLibrary()
	if err != nil {
		return nil, err
	}
	peers, err := c.ReserveAddr()
	if err != nil {
		return nil, err
	}
	return c.SQL(ctx, MariaDB,
		"--wsrep-on", "--wsrep-provider="+library, "--wsrep-cluster-address=gcomm://", "--wsrep-node-address="+peers, "--binlog-format=ROW",
		"--wsrep-provider-options=gcache.size=8M;gmcast.listen_addr=tcp://"+peers)
}

package rig

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/tests/cluster"
)

// A Topology is the servers that hold the database.
type Topology string

// The topologies.
const (
	OneServer        Topology = ""
	AsyncPair        Topology = "async"
	SemiSyncPair     Topology = "semisync"
	GroupReplication Topology = "group"
)

func (r *Rig) startMySQL(ctx context.Context) (err error) {
	switch r.Topology {
	case OneServer:
		r.MySQL, err = r.cluster.SQL(ctx, cluster.Preferred)
	case AsyncPair:
		r.Pair, err = r.cluster.AsyncPair(ctx)
	case SemiSyncPair:
		r.Pair, err = r.cluster.SemiSyncPair(ctx)
	case GroupReplication:
		r.Group, err = r.cluster.SQLGroup(ctx, 3)
	default:
		err = fmt.Errorf("there is no topology %q", r.Topology)
	}
	switch {
	case err != nil:
		return err
	case r.Pair != nil:
		r.MySQL = r.Pair.Primary
	case r.Group != nil:
		r.MySQL = r.Group.Members[0]
	}
	r.address, err = r.cluster.Balancer(r.MySQL.Addr)
	return err
}

// newDatabase gives the replicas an empty database, from when they are next configured.
func (r *Rig) newDatabase(ctx context.Context) error {
	dsn, err := r.MySQL.NewDatabase(ctx)
	if err != nil {
		return err
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return err
	}
	config.Addr = r.address.Addr
	config.Logger = &mysql.NopLogger{} // it would report each connection that a fault broke
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	r.dsn, r.DB = config.FormatDSN(), sql.OpenDB(connector)
	r.DB.SetMaxIdleConns(0) // so that it follows the address
	delete(r.stores, MySQL) // which was in the last database
	r.clients = append(r.clients, r.DB)
	return nil
}

// PointAt makes the database's address lead to another server. Connections that are
// open stay with the old one.
func (r *Rig) PointAt(server *cluster.SQLServer) {
	r.MySQL = server
	r.address.PointAt(server.Addr)
}

package stack

import (
	"context"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
)

// StartLocks starts a lock backend's servers: three Redis nodes, or one of any other
// kind. A backend that has no server, such as file, gets an empty group.
func StartLocks(ctx context.Context, c *cluster.Cluster, name string) (cluster.Group, error) {
	switch name {
	case "redis":
		return c.Redis(ctx, 3)
	case "etcd":
		return c.Etcd(ctx, 1)
	case "mysql":
		server, err := c.SQL(ctx, cluster.Preferred)
		if err != nil {
			return nil, err
		}
		return cluster.Group{server.Process}, server.Run(ctx, "CREATE DATABASE "+lockDatabase)
	case "zookeeper":
		return c.ZooKeeper(ctx, 1)
	case "lockd":
		return c.Lockd(ctx, 1)
	default:
		return nil, nil
	}
}

// LockFlags returns the flags that name a lock store, to the inventory or to lockd.
func LockFlags(name string, endpoints ...string) []string {
	if len(endpoints) == 0 {
		return []string{"--lock-backend", name}
	}
	if name == "mysql" {
		return []string{"--lock-backend", name, "--lock-dsn", lockDSN(endpoints[0])}
	}
	return []string{"--lock-backend", name, "--lock-endpoints", strings.Join(endpoints, ",")}
}

// OpenLocker returns a locker that sees the locks of programs that were given the same
// name and endpoints by [LockFlags]. The caller must close it.
func OpenLocker(name string, ttl time.Duration, endpoints ...string) (*lock.Locker, error) {
	config := backend.Config{Backend: name, Endpoints: endpoints, Namespace: backend.DefaultNamespace, TTL: ttl}
	if name == "mysql" {
		config.Endpoints, config.DSN = nil, lockDSN(endpoints[0])
	}
	return backend.Open(config)
}

const lockDatabase = "locks"

// lockDSN returns the DSN for MySQL's one endpoint, which is either a DSN already or the
// address of a server from [StartLocks].
func lockDSN(endpoint string) string {
	if strings.Contains(endpoint, "/") {
		return endpoint
	}
	return "root@tcp(" + endpoint + ")/" + lockDatabase
}

package lockstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/redlock"
)

func (c Config) redis(secure *tls.Config) (store, error) {
	urls, err := c.urls(syntax{plain: "redis", secure: "rediss", login: true, path: true, defaultPort: true})
	if err != nil {
		return store{}, err
	}
	nodes := make([]*redis.Options, len(urls))
	for i, u := range urls {
		if nodes[i], err = c.redisNode(u, secure); err != nil {
			return store{}, endpointError(i, err)
		}
	}
	return store{
		open:   func() (lock.Driver, error) { return openRedlock(nodes, c.Namespace) },
		checks: doctor.RedisLocks(nodes, c.Namespace),
	}, nil
}

func (c Config) redisNode(u *url.URL, secure *tls.Config) (*redis.Options, error) {
	node, err := redis.ParseURL(u.String())
	switch {
	case err != nil: // whose text can quote the URL
		return nil, errors.New("has a path that is not a database's number")
	case node.Username != "" && c.Username != "":
		return nil, fmt.Errorf("has a user, and %s is given too", username)
	case node.Password != "" && c.Password != "":
		return nil, fmt.Errorf("has a password, and %s is given too", password)
	}
	node.Username, node.Password = cmp.Or(node.Username, c.Username), cmp.Or(node.Password, c.Password)
	if node.Username != "" && node.Password == "" {
		return nil, fmt.Errorf("has a user but no password: add %s, or write redis://:password@host:port", password)
	}
	if node.TLSConfig != nil {
		node.TLSConfig = secure // the dialer verifies each node's own name
	}
	return node, nil
}

// openRedlock returns a driver that blames a Sentinel or a Cluster for its failures, whose
// own errors name only a command or a hash slot. Refusing to connect would shut out a
// Cluster of one shard, on which the driver does work.
func openRedlock(nodes []*redis.Options, namespace string) (lock.Driver, error) {
	if err := doctor.RedisListedTwice(nodes); err != nil {
		return nil, err
	}
	unsupported := make([]atomic.Pointer[doctor.Finding], len(nodes)) // at each node's last connection
	greeted := make([]*redis.Options, len(nodes))
	for i, node := range nodes {
		greeted[i] = new(*node)
		greeted[i].OnConnect = func(ctx context.Context, conn *redis.Conn) error {
			// A server that wants a password says so only to a short command.
			err := conn.Ping(ctx).Err()
			if err == nil {
				unsupported[i].Store(doctor.UnsupportedRedis(ctx, conn, node))
			}
			return err
		}
	}
	driver, err := redlock.New(greeted, namespace)
	if err != nil {
		return nil, err
	}
	return explained{driver, func(err error) error {
		for i := range unsupported {
			if finding := unsupported[i].Load(); finding != nil {
				return fmt.Errorf("%w: %w", lock.ErrUnavailable, finding.Err())
			}
		}
		return err
	}}, nil
}

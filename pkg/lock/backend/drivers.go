package backend

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/redis/go-redis/v9"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/pkg/lock/redlock"
	"github.com/lockstock/lockstock/pkg/lock/zklock"
)

// The clients would connect with no login at all.
var errHalfALogin = fmt.Errorf("needs both %s and %s, or neither", username, password)

func (c Config) redis(secure *tls.Config) (lock.Driver, error) {
	urls, err := c.urls(syntax{plain: "redis", secure: "rediss", login: true, path: true, defaultPort: true})
	if err != nil {
		return nil, err
	}
	nodes := make([]*redis.Options, len(urls))
	for i, u := range urls {
		if nodes[i], err = c.redisNode(u, secure); err != nil {
			return nil, endpointError(i, err)
		}
	}
	return redlock.New(nodes, c.Namespace)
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

func (c Config) etcd(secure *tls.Config) (lock.Driver, error) {
	urls, err := c.urls(syntax{plain: "http", secure: "https", socket: true})
	if err != nil {
		return nil, err
	}
	if (c.Username == "") != (c.Password == "") {
		return nil, errHalfALogin
	}
	cfg := clientv3.Config{Endpoints: each(urls, (*url.URL).String), Username: c.Username, Password: c.Password, TLS: ifHTTPS(urls, secure)}
	return etcdlock.New(cfg, c.Namespace)
}

func (c Config) lockd(secure *tls.Config) (lock.Driver, error) {
	if c.Namespace != DefaultNamespace {
		return nil, errors.New("takes no --lock-namespace: the server chooses it")
	}
	urls, err := c.urls(syntax{plain: "http", secure: "https", path: true, defaultPort: true})
	if err != nil {
		return nil, err
	}
	return httplock.New(httplock.Config{URLs: each(urls, (*url.URL).String), APIKey: c.Password, TLS: ifHTTPS(urls, secure)})
}

func (c Config) zookeeper(*tls.Config) (lock.Driver, error) {
	urls, err := c.urls(syntax{plain: "zk"})
	if err != nil {
		return nil, err
	}
	if (c.Username == "") != (c.Password == "") {
		return nil, errHalfALogin
	}
	servers := each(urls, func(u *url.URL) string { return u.Host })
	return zklock.New(zklock.Config{Servers: servers, Username: c.Username, Password: c.Password, SessionTimeout: c.TTL}, c.Namespace)
}

func (c Config) file(*tls.Config) (lock.Driver, error) {
	return filelock.New(filepath.Join(c.Dir, c.Namespace))
}

func (Config) memory(*tls.Config) (lock.Driver, error) { return memlock.New(), nil }

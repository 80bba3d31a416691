package lockstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/internal/mysqlconn"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/pkg/lock/mysqllock"
	"github.com/lockstock/lockstock/pkg/lock/zklock"
)

// The clients would connect with no login at all.
var errHalfALogin = fmt.Errorf("needs both %s and %s, or neither", username, password)

func (c Config) etcd(secure *tls.Config) (store, error) {
	urls, err := c.urls(syntax{plain: "http", secure: "https", socket: true})
	if err != nil {
		return store{}, err
	}
	if (c.Username == "") != (c.Password == "") {
		return store{}, errHalfALogin
	}
	cfg := clientv3.Config{Endpoints: each(urls, (*url.URL).String), Username: c.Username, Password: c.Password, TLS: ifHTTPS(urls, secure)}
	return store{
		open:   func() (lock.Driver, error) { return etcdlock.New(cfg, c.Namespace) },
		checks: doctor.Etcd(cfg, c.Namespace),
	}, nil
}

func (c Config) mysql(secure *tls.Config) (store, error) {
	if c.DSN == "" {
		return store{}, fmt.Errorf("needs %s", dsn)
	}
	if !c.hasTLSFiles() {
		secure = nil // the DSN decides
	}
	cfg, err := mysqlconn.Parse(c.DSN, secure)
	if err != nil {
		return store{}, fmt.Errorf("%s: %w", dsn, err)
	}
	return store{
		open:   func() (lock.Driver, error) { return mysqllock.New(cfg, c.Namespace) },
		checks: []doctor.Check{doctor.MySQL(cfg, doctor.ForLocks)},
	}, nil
}

func (c Config) lockd(secure *tls.Config) (store, error) {
	if c.Namespace != DefaultNamespace {
		return store{}, errors.New("takes no --lock-namespace: the server chooses it")
	}
	urls, err := c.urls(syntax{plain: "http", secure: "https", path: true, defaultPort: true})
	if err != nil {
		return store{}, err
	}
	cfg := httplock.Config{URLs: each(urls, (*url.URL).String), APIKey: c.Password, TLS: ifHTTPS(urls, secure)}
	return store{
		open:   func() (lock.Driver, error) { return httplock.New(cfg) },
		checks: []doctor.Check{doctor.Lockd(cfg)},
	}, nil
}

func (c Config) zookeeper(*tls.Config) (store, error) {
	urls, err := c.urls(syntax{plain: "zk"})
	if err != nil {
		return store{}, err
	}
	if (c.Username == "") != (c.Password == "") {
		return store{}, errHalfALogin
	}
	servers := each(urls, func(u *url.URL) string { return u.Host })
	cfg := zklock.Config{Servers: servers, Username: c.Username, Password: c.Password, SessionTimeout: c.TTL}
	return store{
		open:   func() (lock.Driver, error) { return zklock.New(cfg, c.Namespace) },
		checks: doctor.ZooKeeper(servers),
	}, nil
}

func (c Config) file(*tls.Config) (store, error) {
	return store{open: func() (lock.Driver, error) { return filelock.New(filepath.Join(c.Dir, c.Namespace)) }}, nil
}

func (Config) memory(*tls.Config) (store, error) {
	return store{open: func() (lock.Driver, error) { return memlock.New(), nil }}, nil
}

// Package backend opens a [lock.Locker] on the store that configuration names. It
// links every driver; a program that needs only one can import that one.
package backend

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/pflag"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/pkg/lock/redlock"
)

// DefaultNamespace is the namespace that Lockstock's services share.
const DefaultNamespace = "lockstock"

const backends = "redis, etcd, file or memory"

var validNamespace = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Config says where locks are kept. Errors name a field by its flag.
type Config struct {
	Backend   string        // redis, etcd, file or memory
	Endpoints []string      // host:port or URLs; for Redis, independent nodes
	Namespace string        // lockers exclude each other only within one
	Dir       string        // for file
	TTL       time.Duration // of leases that ask for none
}

// AddFlags adds the --lock-… flags. defaultBackend says, for the help text, what
// the program does if none is named.
func (c *Config) AddFlags(flags *pflag.FlagSet, ttl time.Duration, defaultBackend string) {
	flags.StringVar(&c.Backend, "lock-backend", "", fmt.Sprintf("%s (default %s)", backends, defaultBackend))
	flags.StringSliceVar(&c.Endpoints, "lock-endpoints", nil, "the lock store's `addresses`: host:port or URLs, with commas between")
	flags.StringVar(&c.Namespace, "lock-namespace", DefaultNamespace, "keeps deployments that share a lock store apart")
	flags.DurationVar(&c.TTL, "lock-ttl", ttl, "how long a dead holder keeps its locks")
}

// Open returns a Locker. It does not wait for the store to be up.
func Open(c Config) (*lock.Locker, error) {
	if err := lock.CheckTTL(c.TTL); err != nil {
		return nil, fmt.Errorf("--lock-ttl: %w", err)
	}
	if !validNamespace.MatchString(c.Namespace) {
		return nil, fmt.Errorf("--lock-namespace %q is not 1 to 64 letters, digits, dots, dashes and underscores", c.Namespace)
	}
	driver, err := c.driver()
	if err != nil {
		return nil, fmt.Errorf("--lock-backend %s: %w", c.Backend, err)
	}
	return lock.New(driver, lock.Options{TTL: c.TTL}), nil
}

func (c Config) driver() (lock.Driver, error) {
	if local := c.Backend == "file" || c.Backend == "memory"; local && len(c.Endpoints) > 0 {
		return nil, errors.New("takes no --lock-endpoints")
	}
	switch c.Backend {
	case "redis":
		return c.redis()
	case "etcd":
		return c.etcd()
	case "file":
		return filelock.New(filepath.Join(c.Dir, c.Namespace))
	case "memory":
		return memlock.New(), nil
	}
	return nil, errors.New("is not " + backends)
}

func (c Config) redis() (lock.Driver, error) {
	urls, err := c.urls("redis", "rediss")
	if err != nil {
		return nil, err
	}
	nodes := make([]*redis.Options, len(urls))
	for i, u := range urls {
		if nodes[i], err = redis.ParseURL(u); err != nil {
			return nil, err
		}
	}
	return redlock.New(nodes, c.Namespace)
}

func (c Config) etcd() (lock.Driver, error) {
	urls, err := c.urls("http", "https", "unix")
	if err != nil {
		return nil, err
	}
	return etcdlock.New(clientv3.Config{Endpoints: urls}, c.Namespace)
}

// urls returns the endpoints as URLs. The first scheme is that of a bare address.
func (c Config) urls(schemes ...string) ([]string, error) {
	var urls []string
	for i, endpoint := range c.Endpoints {
		if endpoint = strings.TrimSpace(endpoint); endpoint == "" {
			continue
		}
		if !strings.Contains(endpoint, "://") {
			endpoint = schemes[0] + "://" + endpoint
		}
		// An endpoint may hold a password, so the error gives only its position.
		u, err := url.Parse(endpoint)
		if err != nil || !slices.Contains(schemes, u.Scheme) || (u.Scheme != "unix" && (u.Hostname() == "" || u.Port() == "")) {
			return nil, fmt.Errorf("--lock-endpoints: number %d is not host:port or %s://host:port", i+1, strings.Join(schemes, "://host:port or "))
		}
		urls = append(urls, endpoint)
	}
	if urls == nil {
		return nil, errors.New("needs --lock-endpoints")
	}
	return urls, nil
}

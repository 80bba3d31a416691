// Package backend opens a [lock.Locker] on the store that configuration names. It
// links every driver; a program that needs only one can import that one.
//
// A setting that the store cannot honour is an error, and no error shows a password.
package backend

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// DefaultNamespace is the namespace that Lockstock's services share.
const DefaultNamespace = "lockstock"

const backends = "redis, etcd, zookeeper, lockd, file or memory"

var validNamespace = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Config says where locks are kept. Errors name a field by its flag.
type Config struct {
	Backend   string        // redis, etcd, zookeeper, lockd, file or memory
	Namespace string        // lockers exclude each other only within one
	Dir       string        // for file
	TTL       time.Duration // of leases that ask for none, and of a ZooKeeper session

	// Endpoints are host:port or URLs, and one string may have several with commas
	// between. For Redis they are independent nodes, and a URL may have a password.
	// For etcd one may be unix:///path.
	Endpoints []string

	Username string
	Password string // for lockd, the API key

	// TLS turns TLS on for host:port. Without it, rediss:// and https:// trust the
	// system's CAs.
	TLS tlsconfig.Files
}

// AddFlags adds the --lock-… flags. defaultBackend says, for the help text, what
// the program does if none is named.
func (c *Config) AddFlags(flags *pflag.FlagSet, ttl time.Duration, defaultBackend string) {
	flags.StringVar(&c.Backend, "lock-backend", "", fmt.Sprintf("%s (default %s)", backends, defaultBackend))
	// Not a StringSlice, whose parse errors quote the value with its password.
	flags.StringArrayVar(&c.Endpoints, "lock-endpoints", nil, "the lock store's `addresses`: host:port or URLs, with commas between")
	flags.StringVar(&c.Namespace, "lock-namespace", DefaultNamespace, "keeps deployments that share a lock store apart")
	flags.DurationVar(&c.TTL, "lock-ttl", ttl, "how long a dead holder keeps its locks")
	flags.StringVar(&c.Username, "lock-username", "", "`user` of Redis, etcd or ZooKeeper")
	flags.StringVar(&c.Password, "lock-password", "", "the lock store's `password`, or lockd's API key; best set in the environment")
	c.TLS.AddClientFlags(flags, "lock", "the lock store")
}

// Open returns a Locker. It does not wait for the store to be up, so a wrong
// password or certificate shows in the first call, such as [lock.Locker.Ping].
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

// A setting is one that only some stores have, named as in an error.
type setting string

const (
	endpoints setting = "--lock-endpoints"
	username  setting = "--lock-username"
	password  setting = "--lock-password"
	tlsFiles  setting = "--lock-tls-ca, --lock-tls-cert or --lock-tls-key"
)

// An opener makes a store's driver, with secure for those endpoints that use TLS.
type opener func(c Config, secure *tls.Config) (lock.Driver, error)

var stores = map[string]struct {
	open  opener
	takes []setting
}{
	"redis":     {Config.redis, []setting{endpoints, username, password, tlsFiles}},
	"etcd":      {Config.etcd, []setting{endpoints, username, password, tlsFiles}},
	"lockd":     {Config.lockd, []setting{endpoints, password, tlsFiles}},
	"zookeeper": {Config.zookeeper, []setting{endpoints, username, password}},
	"file":      {Config.file, nil},
	"memory":    {Config.memory, nil},
}

func (c Config) driver() (lock.Driver, error) {
	store, ok := stores[c.Backend]
	if !ok {
		return nil, errors.New("is not " + backends)
	}
	for _, s := range []struct {
		setting
		given bool
	}{
		{endpoints, len(c.Endpoints) > 0},
		{username, c.Username != ""},
		{password, c.Password != ""},
		{tlsFiles, c.hasTLSFiles()},
	} {
		if s.given && !slices.Contains(store.takes, s.setting) {
			return nil, fmt.Errorf("takes no %s", s.setting)
		}
	}
	if slices.Contains(store.takes, tlsFiles) {
		return c.openWithTLS(store.open)
	}
	return store.open(c, nil)
}

func (c Config) hasTLSFiles() bool { return c.TLS != tlsconfig.Files{} }

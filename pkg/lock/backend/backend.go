// Package backend opens a [lock.Locker] on the store that configuration names. It
// links every driver; a program that needs only one can import that one.
//
// A setting that the store cannot honour is an error, and no error shows a password.
package backend

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/internal/lockstore"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

// DefaultNamespace is the namespace that Lockstock's services share.
const DefaultNamespace = lockstore.DefaultNamespace

// Config says where locks are kept. Errors name a field by its flag.
type Config struct {
	Backend   string        // redis, etcd, mysql, zookeeper, lockd, file or memory
	Namespace string        // lockers exclude each other only within one
	Dir       string        // for file
	TTL       time.Duration // of leases that ask for none, and of a ZooKeeper session

	// Endpoints are host:port or URLs, and one string may have several with commas
	// between. For Redis they are independent nodes, and a URL may have a password.
	// For etcd one may be unix:///path.
	Endpoints []string

	// DSN is for mysql, and has its login: user:password@tcp(host:3306)/database.
	DSN string

	Username string
	Password string // for lockd, the API key

	// TLS turns TLS on for host:port and for a DSN. Without it, rediss:// and
	// https:// trust the system's CAs.
	TLS tlsconfig.Files
}

// AddFlags adds the --lock-… flags. defaultBackend says, for the help text, what
// the program does if none is named.
func (c *Config) AddFlags(flags *pflag.FlagSet, ttl time.Duration, defaultBackend string) {
	flags.StringVar(&c.Backend, "lock-backend", "", fmt.Sprintf("%s (default %s)", lockstore.Backends, defaultBackend))
	// Not a StringSlice, whose parse errors quote the value with its password.
	flags.StringArrayVar(&c.Endpoints, "lock-endpoints", nil, "the lock store's `addresses`: host:port or URLs, with commas between")
	flags.StringVar(&c.DSN, "lock-dsn", "", "`DSN` for mysql, as user:password@tcp(host:3306)/database; best set in the environment")
	flags.StringVar(&c.Namespace, "lock-namespace", DefaultNamespace, "keeps deployments that share a lock store apart")
	flags.DurationVar(&c.TTL, "lock-ttl", ttl, "how long a dead holder keeps its locks")
	flags.StringVar(&c.Username, "lock-username", "", "`user` of Redis, etcd or ZooKeeper")
	flags.StringVar(&c.Password, "lock-password", "", "the lock store's `password`, or lockd's API key; best set in the environment")
	c.TLS.AddClientFlags(flags, "lock", "the lock store")
}

// Open returns a Locker. It does not wait for the store to be up, so a wrong
// password or certificate shows in the first call, such as [lock.Locker.Ping].
func Open(c Config) (*lock.Locker, error) { return lockstore.Config(c).Open() }

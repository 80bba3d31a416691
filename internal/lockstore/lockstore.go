// Package lockstore turns the settings of a lock store into its driver, or into the
// doctor's checks of it. Package backend is its public face.
//
// A setting that the store cannot honour is an error, and no error shows a password.
package lockstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/lockstock/lockstock/internal/doctor"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
)

const (
	// DefaultNamespace is the namespace that Lockstock's services share.
	DefaultNamespace = "lockstock"

	// Backends names the backends, for a help text or an error.
	Backends = "redis, etcd, mysql, zookeeper, lockd, file or memory"
)

var validNamespace = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Config is converted from backend.Config, which explains the fields.
type Config struct {
	Backend, Namespace, Dir string
	TTL                     time.Duration
	Endpoints               []string
	DSN                     string
	Username, Password      string
	TLS                     tlsconfig.Files
}

// Open returns a Locker. It does not wait for the store to be up.
func (c Config) Open() (*lock.Locker, error) {
	s, err := c.parse()
	if err != nil {
		return nil, err
	}
	driver, err := s.open()
	if err != nil {
		return nil, c.backendError(err)
	}
	return lock.New(driver, lock.Options{TTL: c.TTL}), nil
}

// Checks returns the checks of the store's servers. It connects to nothing, and creates nothing.
func (c Config) Checks() ([]doctor.Check, error) {
	s, err := c.parse()
	return s.checks, err
}

func (c Config) parse() (store, error) {
	if err := lock.CheckTTL(c.TTL); err != nil {
		return store{}, fmt.Errorf("--lock-ttl: %w", err)
	}
	if !validNamespace.MatchString(c.Namespace) {
		return store{}, fmt.Errorf("--lock-namespace %q is not 1 to 64 letters, digits, dots, dashes and underscores", c.Namespace)
	}
	s, err := c.parseBackend()
	if err != nil {
		return store{}, c.backendError(err)
	}
	return s, nil
}

func (c Config) backendError(err error) error {
	return fmt.Errorf("--lock-backend %s: %w", c.Backend, err)
}

// A setting is one that only some stores have, named as in an error.
type setting string

const (
	endpoints setting = "--lock-endpoints"
	dsn       setting = "--lock-dsn"
	username  setting = "--lock-username"
	password  setting = "--lock-password"
	tlsFiles  setting = "--lock-tls-ca, --lock-tls-cert or --lock-tls-key"
)

// A store is valid settings, on which nothing has been done yet.
type store struct {
	open   func() (lock.Driver, error)
	checks []doctor.Check
}

// A parser reads a backend's settings, with secure for those endpoints that use TLS.
type parser func(c Config, secure *tls.Config) (store, error)

var stores = map[string]struct {
	parse parser
	takes []setting
}{
	"redis":     {Config.redis, []setting{endpoints, username, password, tlsFiles}},
	"etcd":      {Config.etcd, []setting{endpoints, username, password, tlsFiles}},
	"mysql":     {Config.mysql, []setting{dsn, tlsFiles}},
	"lockd":     {Config.lockd, []setting{endpoints, password, tlsFiles}},
	"zookeeper": {Config.zookeeper, []setting{endpoints, username, password}},
	"file":      {Config.file, nil},
	"memory":    {Config.memory, nil},
}

func (c Config) parseBackend() (store, error) {
	backend, ok := stores[c.Backend]
	if c.Backend == "mariadb" || c.Backend == "valkey" {
		return store{}, errors.New("is not a backend of its own: use mysql for MariaDB, and redis for Valkey")
	} else if !ok {
		return store{}, errors.New("is not " + Backends)
	}
	for _, s := range []struct {
		setting
		given bool
	}{
		{endpoints, len(c.Endpoints) > 0},
		{dsn, c.DSN != ""},
		{username, c.Username != ""},
		{password, c.Password != ""},
		{tlsFiles, c.hasTLSFiles()},
	} {
		if s.given && !slices.Contains(backend.takes, s.setting) {
			return store{}, fmt.Errorf("takes no %s", s.setting)
		}
	}
	if slices.Contains(backend.takes, tlsFiles) {
		return c.parseWithTLS(backend.parse)
	}
	return backend.parse(c, nil)
}

func (c Config) hasTLSFiles() bool { return c.TLS != tlsconfig.Files{} }

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
)

const (
	defaultAddress = "127.0.0.1:7070"
	embedded       = "embedded"
)

// store is the settings that say where locks are kept.
type store struct {
	locks   backend.Config
	dataDir string
}

func (s *store) addFlags(flags *pflag.FlagSet, defaultBackend string) {
	s.locks.AddFlags(flags, lock.DefaultTTL, defaultBackend)
	flags.StringVar(&s.dataDir, "data-dir", "./lockd-data", "`directory` for the embedded etcd or file locks")
}

func (s *store) open() (*lock.Locker, error) {
	s.locks.Dir = filepath.Join(s.dataDir, "locks")
	return backend.Open(s.locks)
}

// client is the settings of the commands that use a lockd, or a store directly.
type client struct {
	store
	servers []string
}

func (c *client) addFlags(flags *pflag.FlagSet) {
	c.store.addFlags(flags, "lockd, at --server")
	flags.StringSliceVar(&c.servers, "server", nil, "`URLs` of lockd replicas, with commas between (default http://"+defaultAddress+")")
}

func (c *client) open() (*lock.Locker, error) {
	backend.SetLogger(slog.New(slog.DiscardHandler)) // the error that matters is returned

	switch kind := cmp.Or(c.locks.Backend, embedded); {
	case len(c.servers) > 0 && kind != embedded && kind != "lockd": // or the store's password would go to lockd
		return nil, fmt.Errorf("give either --server or --lock-backend %s", kind)
	case c.locks.DSN != "" && (kind == embedded || kind == "lockd"):
		return nil, errors.New("--lock-dsn (or LOCKD_LOCK_DSN) needs --lock-backend mysql; leave it out to talk to a lockd")
	case len(c.servers) > 0:
		c.locks.Backend, c.locks.Endpoints = "lockd", c.servers
	case kind == embedded && len(c.locks.Endpoints) > 0:
		return nil, errors.New("--lock-endpoints needs --lock-backend")
	case kind == embedded:
		c.locks.Backend, c.locks.Endpoints = "lockd", []string{defaultAddress}
	case kind == "memory":
		return nil, errors.New("--lock-backend memory would exclude no other process")
	}
	return c.store.open()
}

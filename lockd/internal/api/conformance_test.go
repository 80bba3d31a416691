//go:build !short

package api_test

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/lockd/internal/api"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const (
	fleetSize = 3
	fleetKey  = "the-key-of-the-fleet"
)

func TestHttplockConformance(t *testing.T) {
	// In a process of its own, where the race detector does not slow it.
	etcd, err := cluster.ForTest(t).Etcd(t.Context(), 1)
	must.OK(t, err)
	keys, err := auth.Keys{}.With("fleet "+fleetKey+" admin", api.ParsePrefix)
	must.OK(t, err)
	f := &fleet{etcd: clientv3.Config{Endpoints: etcd.Addrs(), Logger: zap.NewNop()}, keys: keys, tenants: map[string]*tenant{}}

	var addrs []string
	for range fleetSize {
		server := httptest.NewServer(f)
		defer server.Close()
		addrs = append(addrs, server.Listener.Addr().String())
	}
	locktest.Run(t, locktest.Store{Addrs: addrs, Open: f.open, Size: f.size, Cannot: locktest.HttplockCannot})
}

// A fleet is what all the replicas serve. The base path chooses the namespace, which
// is served for as long as it has clients.
type fleet struct {
	etcd clientv3.Config
	keys auth.Keys

	mu      sync.Mutex
	tenants map[string]*tenant // by base path
}

type tenant struct {
	start   func() error // too slow to run under the fleet's mutex
	locker  *lock.Locker
	handler http.Handler
	clients int
}

func (f *fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	base, _, _ := strings.Cut(r.URL.Path[1:], "/")
	f.mu.Lock()
	t := f.tenants[base]
	f.mu.Unlock()
	if t == nil || t.start() != nil {
		http.NotFound(w, r)
		return
	}
	http.StripPrefix("/"+base, t.handler).ServeHTTP(w, r)
}

func (f *fleet) newTenant(namespace string) *tenant {
	t := new(tenant)
	t.start = sync.OnceValue(func() error {
		driver, err := etcdlock.New(f.etcd, namespace)
		if err != nil {
			return err
		}
		t.locker = lock.New(driver, lock.Options{})
		t.handler = api.Service{
			Locker: t.locker, Keys: f.keys.Ring(), Front: httpapi.NewFront("lockd", slog.New(slog.DiscardHandler)), Timeout: 5 * time.Second, MaxWaiters: 100,
		}.Handler(context.Background())
		return nil
	})
	return t
}

func (f *fleet) open(namespace string, addrs []string) (lock.Driver, error) {
	base := hex.EncodeToString([]byte(namespace))
	f.mu.Lock()
	if f.tenants[base] == nil {
		f.tenants[base] = f.newTenant(namespace)
	}
	t := f.tenants[base]
	first := t.clients % fleetSize // each client starts with another replica
	t.clients++
	f.mu.Unlock()
	if err := t.start(); err != nil {
		return nil, err
	}

	cfg := httplock.Config{APIKey: fleetKey}
	for _, addr := range slices.Concat(addrs[first:], addrs[:first]) {
		cfg.URLs = append(cfg.URLs, "http://"+addr+"/"+base)
	}
	driver, err := httplock.New(cfg)
	return fleetClient{Driver: driver, fleet: f, base: base}, err
}

func (f *fleet) size(namespace string) (int, error) {
	client, err := clientv3.New(f.etcd)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	res, err := client.Get(ctx, url.PathEscape(namespace), clientv3.WithPrefix(), clientv3.WithCountOnly())
	if err != nil {
		return 0, err
	}
	return int(res.Count), nil
}

type fleetClient struct {
	*httplock.Driver
	fleet *fleet
	base  string
}

// Acquire gives up where httplock would ask again, as the suite expects of a driver.
func (c fleetClient) Acquire(ctx context.Context, req lock.Request) (lock.Grant, error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var outage error
	grant, err := c.Driver.Acquire(httplock.OnRetry(ctx, func(cause error) { outage = cause; giveUp() }), req)
	return grant, cmp.Or(outage, err)
}

// Close ends the tenant with its last client, or the suite would take the
// replicas' goroutines for the client's.
func (c fleetClient) Close() error {
	err := c.Driver.Close()
	c.fleet.mu.Lock()
	t := c.fleet.tenants[c.base]
	t.clients--
	last := t.clients == 0
	if last {
		delete(c.fleet.tenants, c.base)
	}
	c.fleet.mu.Unlock()
	if last {
		err = errors.Join(err, t.locker.Close())
	}
	return err
}

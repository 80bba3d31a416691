//go:build !short

package api_test

import (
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
	"github.com/lockstock/lockstock/pkg/embedetcd"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
)

const (
	fleetSize = 3
	fleetKey  = "the-key-of-the-fleet"
)

func TestHttplockConformance(t *testing.T) {
	etcd, err := embedetcd.Start(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer etcd.Close()
	f := &fleet{etcd: clientv3.Config{Endpoints: []string{etcd.Endpoint()}, Logger: zap.NewNop()}, tenants: map[string]*tenant{}}

	var addrs []string
	for replica := range fleetSize {
		server := httptest.NewServer(f.handler(replica))
		defer server.Close()
		addrs = append(addrs, server.Listener.Addr().String())
	}
	locktest.Run(t, locktest.Store{Addrs: addrs, Open: f.open, Size: f.size, Cannot: locktest.HttplockCannot})
}

// A fleet is replicas of lockd that share only an etcd. The base path chooses the
// namespace, which is served for as long as it has clients.
type fleet struct {
	etcd clientv3.Config

	mu      sync.Mutex
	tenants map[string]*tenant // by base path
}

type tenant struct {
	lockers  []*lock.Locker
	handlers []http.Handler
	clients  int
}

func (f *fleet) handler(replica int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		base, _, _ := strings.Cut(r.URL.Path[1:], "/")
		f.mu.Lock()
		tenant := f.tenants[base]
		f.mu.Unlock()
		if tenant == nil {
			http.NotFound(w, r)
			return
		}
		http.StripPrefix("/"+base, tenant.handlers[replica]).ServeHTTP(w, r)
	}
}

func (f *fleet) newTenant(namespace string) (*tenant, error) {
	keys, err := auth.NewKeys([]string{fleetKey})
	if err != nil {
		return nil, err
	}
	t := new(tenant)
	for range fleetSize {
		driver, err := etcdlock.New(f.etcd, namespace)
		if err != nil {
			return nil, err
		}
		service := api.Service{
			Locker: lock.New(driver, lock.Options{}), Keys: keys, Log: slog.New(slog.DiscardHandler),
			Timeout: 5 * time.Second, MaxWaiters: 100,
		}
		t.lockers, t.handlers = append(t.lockers, service.Locker), append(t.handlers, service.Handler(context.Background()))
	}
	return t, nil
}

func (f *fleet) open(namespace string, addrs []string) (_ lock.Driver, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	base := hex.EncodeToString([]byte(namespace))
	if f.tenants[base] == nil {
		if f.tenants[base], err = f.newTenant(namespace); err != nil {
			return nil, err
		}
	}

	// Each client of a namespace starts with another replica.
	first := f.tenants[base].clients % fleetSize
	f.tenants[base].clients++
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
	lock.Driver
	fleet *fleet
	base  string
}

// Close ends the tenant with its last client, or the suite would take the
// replicas' goroutines for the client's.
func (c fleetClient) Close() error {
	err := c.Driver.Close()
	var unused []*lock.Locker
	c.fleet.mu.Lock()
	tenant := c.fleet.tenants[c.base]
	if tenant.clients--; tenant.clients == 0 {
		delete(c.fleet.tenants, c.base)
		unused = tenant.lockers
	}
	c.fleet.mu.Unlock()
	for _, locker := range unused {
		err = errors.Join(err, locker.Close())
	}
	return err
}

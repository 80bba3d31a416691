//go:build !short

package etcdlock

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func asRoot(group cluster.Group, options ...grpc.DialOption) clientv3.Config {
	return clientv3.Config{Endpoints: group.Addrs(), Username: "root", Password: "secret", DialOptions: options, Logger: zap.NewNop()}
}

// administer has do use a client that has just logged in, if etcd wants that.
func administer(t *testing.T, group cluster.Group, do func(admin *clientv3.Client)) {
	t.Helper()
	admin, err := clientv3.New(asRoot(group))
	must.OK(t, err)
	defer admin.Close()
	do(admin)
}

func requireLogin(t *testing.T, group cluster.Group) {
	t.Helper()
	administer(t, group, func(admin *clientv3.Client) {
		_, err := admin.UserAdd(t.Context(), "root", "secret")
		must.OK(t, err)
		_, err = admin.UserGrantRole(t.Context(), "root", "root")
		must.OK(t, err)
		_, err = admin.AuthEnable(t.Context())
		must.OK(t, err)
	})
}

// onEach returns an option that calls do before each call of a method.
func onEach(method string, do func()) grpc.DialOption {
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, called string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		if called == method {
			do()
		}
		return invoke(ctx, called, req, reply, cc, opts...)
	})
}

// signedTokens returns the flags for tokens that expire however much they are used.
func signedTokens(t *testing.T, c *cluster.Cluster, ttl time.Duration) []string {
	t.Helper()
	dir, err := c.TempDir()
	must.OK(t, err)
	key := filepath.Join(dir, "key")
	must.OK(t, os.WriteFile(key, []byte("signs the tokens"), 0o600))
	return []string{"--auth-token", fmt.Sprintf("jwt,sign-method=HS256,priv-key=%s,ttl=%v", key, ttl)}
}

// Each case needs requests, keep-alives and a watch to work after its tokens have
// become useless.
func TestLocksOutliveTheirAuthToken(t *testing.T) {
	const tokenTTL = 2 * time.Second
	cases := map[string]struct {
		signedFor time.Duration // or else etcd keeps the tokens in memory
		spoil     func(*testing.T, cluster.Group)
	}{
		"it expires": {tokenTTL, func(*testing.T, cluster.Group) { time.Sleep(2 * tokenTTL) }},
		"etcd restarts": {0, func(t *testing.T, group cluster.Group) {
			t.Helper()
			must.OK(t, group[0].Restart(t.Context()))
		}},
		"the users change": {time.Hour, func(t *testing.T, group cluster.Group) {
			t.Helper()
			administer(t, group, func(admin *clientv3.Client) {
				_, err := admin.UserAdd(t.Context(), "other", "secret")
				must.OK(t, err)
			})
		}},
	}
	versions := map[string]func(*cluster.Cluster, context.Context, int, ...string) (cluster.Group, error){
		"oldest": (*cluster.Cluster).OldestEtcd, "newest": (*cluster.Cluster).Etcd,
	}
	for version, start := range versions {
		for name, test := range cases {
			t.Run(version+", "+name, func(t *testing.T) {
				t.Parallel()
				c, flags := cluster.ForTest(t), []string{"--bcrypt-cost", "4", "--snapshot-count", "1"}
				if test.signedFor > 0 {
					flags = append(flags, signedTokens(t, c, test.signedFor)...)
				}
				group, err := start(c, t.Context(), 1, flags...)
				must.OK(t, err)
				requireLogin(t, group)
				holder, waiter := openConfig(t, asRoot(group)), openConfig(t, asRoot(group))
				awaitReady(t, holder)
				awaitReady(t, waiter)
				grant := acquire(t, holder, "a")

				test.spoil(t, group)
				awaitReady(t, holder)
				awaitReady(t, waiter)
				turn := enqueue(t, waiter)
				_, err = holder.Renew(t.Context(), grant.ID)
				must.OK(t, err)
				must.OK(t, holder.Release(t.Context(), grant.ID))
				must.OK(t, <-turn)
			})
		}
	}
}

func TestHolderAndWaiterLoseNothingWhileTokensExpire(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	group, err := c.OldestEtcd(t.Context(), 1, append(signedTokens(t, c, 2*time.Second), "--bcrypt-cost", "4")...)
	must.OK(t, err)
	requireLogin(t, group)
	holder, waiter := openConfig(t, asRoot(group)), openConfig(t, asRoot(group))
	awaitReady(t, holder)
	awaitReady(t, waiter)

	const ttl = 6 * time.Second
	locker := lock.New(holder, lock.Options{TTL: ttl})
	defer locker.Close()
	lease, err := locker.Acquire(t.Context(), "a")
	must.OK(t, err)
	released := make(chan error, 1)
	time.AfterFunc(ttl+time.Second, func() { released <- lease.Release(t.Context()) })

	grant, err := waiter.Acquire(t.Context(), lock.Request{Names: []string{"a"}, TTL: ttl, Wait: patience})
	must.OK(t, errors.Join(err, <-released))
	must.Equal(t, "the fence of a waiter that kept its place", grant.Fence, lease.Fence()+1)
}

// etcd does not refuse a token from further on in its log, but waits to get there.
func TestDriverLogsInAgainToAnEtcdThatWentBackInTime(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1, "--bcrypt-cost", "4")
	for range 100 {
		_, err := admin.Put(t.Context(), "other", "")
		must.OK(t, err)
	}
	requireLogin(t, group)
	d := openConfig(t, asRoot(group))
	awaitReady(t, d)

	must.OK(t, group[0].RestartEmpty(t.Context()))
	requireLogin(t, group)
	awaitReady(t, d)
	acquire(t, d, "a")
}

// A login costs etcd a password hash and a write.
func TestOneLoginServesEveryCall(t *testing.T) {
	t.Parallel()
	group, _ := startEtcd(t, 1, "--bcrypt-cost", "4")
	var logins atomic.Int32
	d := openConfig(t, asRoot(group, onEach(pb.Auth_Authenticate_FullMethodName, func() { logins.Add(1) })))
	awaitReady(t, d)
	requireLogin(t, group) // only now, as when an etcd in use is locked down
	grant := acquire(t, d, "a")

	before := logins.Load()
	for range 5 {
		_, err := d.Renew(t.Context(), grant.ID)
		must.OK(t, err)
	}
	if after := logins.Load(); before == 0 || after != before {
		t.Errorf("five renewals took the count of logins from %d to %d", before, after)
	}
}

func TestDriverWithAPasswordMayStartBeforeEtcd(t *testing.T) {
	t.Parallel()
	group, _ := startEtcd(t, 1, "--bcrypt-cost", "4")
	requireLogin(t, group)

	group[0].Kill()
	right := openConfig(t, asRoot(group))
	wrong := openConfig(t, clientv3.Config{Endpoints: group.Addrs(), Username: "root", Password: "guess"})
	must.OK(t, group[0].Start(t.Context()))
	awaitReady(t, right)
	_, err := right.Renew(t.Context(), acquire(t, right, "a").ID)
	must.OK(t, err)
	must.Await(t, "the wrong password is blamed", func() bool {
		return strings.Contains(fmt.Sprint(wrong.Ping(t.Context())), "authentication failed")
	})
}

func TestUntrustedCertificateIsNamed(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs, err := c.NewCerts()
	must.OK(t, err)
	group, err := c.SecureEtcd(t.Context(), certs, cluster.Login{Username: "shop", Password: "secret"}, "shop")
	must.OK(t, err)
	distrustful, err := certs.Client.Client()
	must.OK(t, err)
	distrustful.RootCAs = x509.NewCertPool()

	for _, cfg := range []clientv3.Config{{Username: "shop", Password: "secret"}, {}} {
		cfg.Endpoints, cfg.TLS = group.Addrs(), distrustful
		d := openConfig(t, cfg)
		must.Await(t, "the certificate is blamed", func() bool {
			err := d.Ping(t.Context())
			return errors.Is(err, lock.ErrUnavailable) && strings.Contains(err.Error(), "signed by unknown authority")
		})
	}
}

//go:build !short

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

// secretMark begins every password, right or wrong, so that one search finds any.
const secretMark = "hunter2"

// missingCertificate matches the server's alert, if that arrives, or our own explanation.
const missingCertificate = "certificate required|a client certificate"

// credentials are what the inventory shows a server, and whom it trusts.
type credentials struct {
	cluster.Login
	tls tlsconfig.Files
}

func (c credentials) tlsFlags(prefix string) []string {
	return []string{prefix + "-tls-ca", c.tls.CA, prefix + "-tls-cert", c.tls.Cert, prefix + "-tls-key", c.tls.Key}
}

func (c credentials) lockFlags(store, endpoint string) []string {
	return append(c.tlsFlags("--lock"),
		"--lock-backend", store, "--lock-endpoints", endpoint, "--lock-username", c.Username, "--lock-password", c.Password)
}

// A site is a cluster with certificates and a login of its own.
type site struct {
	*cluster.Cluster
	certs      cluster.Certs
	right      credentials
	strangerCA string
}

func newSite(t *testing.T) *site {
	t.Helper()
	c := cluster.ForTest(t)
	certs, err := c.NewCerts()
	must.OK(t, err)
	stranger, err := c.NewCerts()
	must.OK(t, err)
	login := cluster.Login{Username: "shop", Password: secretMark + "@:/," + rand.Text()}
	return &site{Cluster: c, certs: certs, right: credentials{login, certs.Client}, strangerCA: stranger.Client.CA}
}

// A mistake is credentials that must fail, and a pattern for the words that say why.
type mistake struct {
	name string
	credentials
	cause string
}

func (s *site) wrongPassword(cause string) mistake {
	m := mistake{"a wrong password", s.right, cause}
	m.Password = secretMark + rand.Text()
	return m
}

func (s *site) wrongCA() mistake {
	m := mistake{"a wrong CA", s.right, "certificate signed by unknown authority"}
	m.tls.CA = s.strangerCA
	return m
}

func (s *site) noClientCertificate() mistake {
	m := mistake{"no client certificate", s.right, missingCertificate}
	m.tls.Cert, m.tls.Key = "", ""
	return m
}

func TestSecureRedis(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes, err := s.SecureRedis(t.Context(), s.certs, s.right.Login, backend.DefaultNamespace)
	must.OK(t, err)
	s.checkLockStore(t, "redis", nodes[0], s.wrongPassword("WRONGPASS"), s.wrongCA(), s.noClientCertificate())

	// The login can also be in the URL.
	inURL := url.URL{Scheme: "rediss", User: url.UserPassword(s.right.Username, s.right.Password), Host: nodes[0].Addr}
	s.wantSale(t, credentials{tls: s.right.tls}.lockFlags("redis", strings.ReplaceAll(inURL.String(), ",", "%2C")))
}

func TestSecureEtcd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	members, err := s.SecureEtcd(t.Context(), s.certs, s.right.Login, backend.DefaultNamespace)
	must.OK(t, err)
	s.checkLockStore(t, "etcd", members[0], s.wrongPassword("invalid user ID or password"), s.wrongCA(), s.noClientCertificate())
}

func TestSecureLockd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.right.Login = cluster.Login{Password: secretMark + rand.Text()}
	replicas, err := s.SecureLockd(t.Context(), s.certs, s.right.Password)
	must.OK(t, err)
	s.checkLockStore(t, "lockd", replicas[0], s.wrongPassword("API key"), s.wrongCA(), s.noClientCertificate())
}

// ZooKeeper accepts any login. The first one makes the namespace, and keeps others out.
func TestSecureZooKeeper(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.right.tls = tlsconfig.Files{}
	servers, err := s.ZooKeeper(t.Context(), 1)
	must.OK(t, err)
	s.checkLockStore(t, "zookeeper", servers[0], s.wrongPassword("not authenticated"), mistake{name: "no login", cause: "not authenticated"})
}

// SSL_CERT_FILE names the system's CAs on Linux.
func TestSecureURLsTrustTheSystemsCAs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes, err := s.SecureRedis(t.Context(), s.certs, s.right.Login, backend.DefaultNamespace)
	must.OK(t, err)
	members, err := s.SecureEtcd(t.Context(), s.certs, s.right.Login, backend.DefaultNamespace)
	must.OK(t, err)
	for store, endpoint := range map[string]string{"redis": "rediss://" + nodes[0].Addr, "etcd": "https://" + members[0].Addr} {
		list := func(files tlsconfig.Files, systemCA string) *exec.Cmd {
			cmd := exec.CommandContext(t.Context(), must.Get(cluster.LockdBinary()), append([]string{"ls"}, credentials{s.right.Login, files}.lockFlags(store, endpoint)...)...)
			cmd.Env = append(cmd.Environ(), "SSL_CERT_FILE="+systemCA)
			return cmd
		}
		own := tlsconfig.Files{Cert: s.right.tls.Cert, Key: s.right.tls.Key}
		must.Exit(t, list(own, s.right.tls.CA), 0)
		// With no file at all, the URL alone turns TLS on.
		for systemCA, cause := range map[string]string{s.strangerCA: "unknown authority", s.right.tls.CA: missingCertificate} {
			output, err := list(tlsconfig.Files{}, systemCA).CombinedOutput()
			must.Fail(t, store+": listing locks without a certificate", err)
			wantCauseAndNoSecret(t, string(output), cause)
		}
	}
}

func TestSecureMySQL(t *testing.T) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		s := newSite(t)
		server, err := s.SecureSQL(t.Context(), flavor, s.certs, s.right.Login)
		must.OK(t, err)
		s.wantSale(t, mysqlFlags(s.right, server.Addr))
		for _, m := range []mistake{s.wrongPassword("password is wrong"), s.wrongCA(), s.noClientCertificate()} {
			t.Run(m.name, func(t *testing.T) { wantNoStart(t, mysqlFlags(m.credentials, server.Addr), m.cause) })
		}
		t.Run("a wrong server name", func(t *testing.T) {
			wantNoStart(t, mysqlFlags(s.right, strings.Replace(server.Addr, "127.0.0.1", "localhost", 1)), "wanted to match localhost")
		})
		t.Run("no fallback to plain text", func(t *testing.T) {
			// The shared server lets root in without TLS. MySQL makes itself a certificate, and MariaDB has none.
			dsn, err := sqlServers.Server(t, flavor).NewDatabase(t.Context())
			must.OK(t, err)
			flags := stack.Plan{DSN: dsn, Backend: "memory", Flags: s.right.tlsFlags("--db")}.ServeFlags()
			wantNoStart(t, flags, "failed to verify certificate|server does not support TLS")
		})
		wantNoSecretLogged(t, server.Process)
	})
}

func mysqlFlags(c credentials, addr string) []string {
	dsn := fmt.Sprintf("%[1]s:%[2]s@tcp(%[3]s)/%[1]s", c.Username, c.Password, addr)
	return stack.Plan{DSN: dsn, Flags: append(c.tlsFlags("--db"), "--lock-backend", "mysql")}.ServeFlags() // whose TLS is the same
}

// checkLockStore sells with the right credentials, and then makes each mistake. A
// replica starts without its lock store, so it must say why it is not ready.
func (s *site) checkLockStore(t *testing.T, store string, server *cluster.Process, mistakes ...mistake) {
	t.Helper()
	s.wantSale(t, s.right.lockFlags(store, server.Addr))
	t.Cleanup(func() { wantNoSecretLogged(t, server) })
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			s.wantOutage(t, m.lockFlags(store, server.Addr), `"level":"ERROR"`, m.cause)
		})
	}
}

// wantOutage starts a replica that must stay unready. Once its log has the report, the
// log must name the cause.
func (s *site) wantOutage(t *testing.T, flags []string, report, cause string) {
	t.Helper()
	replica, err := s.Unready(t.Context(), "inventory", flags...)
	must.OK(t, err)
	defer replica.Kill()
	var log string
	must.Await(t, "the outage to be logged", func() bool {
		wantUnready(t, replica)
		log, err = replica.Log()
		must.OK(t, err)
		return strings.Contains(log, report)
	})
	wantCauseAndNoSecret(t, log, cause)
}

func (s *site) wantSale(t *testing.T, flags []string) {
	t.Helper()
	replica, err := s.Inventory(t.Context(), 1, flags...)
	must.OK(t, err)
	defer replica[0].Kill()
	wantSellOut(t, newClient(t, replica[0].Addr), 3, 5)
	wantNoSecretLogged(t, replica[0])
}

func wantUnready(t *testing.T, replica *cluster.Process) {
	t.Helper()
	must.Omit(t, "/readyz", expect(t, http.StatusServiceUnavailable, replica, "", "GET /readyz", ""), secretMark)
}

func wantNoStart(t *testing.T, flags []string, cause string) {
	t.Helper()
	binary := must.Get(cluster.InventoryBinary())
	ctx, cancel := context.WithTimeout(t.Context(), 2*requestTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, flags)...)
	wantCauseAndNoSecret(t, must.Exit(t, cmd, 1), cause)
}

func wantCauseAndNoSecret(t *testing.T, output, cause string) {
	t.Helper()
	if !regexp.MustCompile(cause).MatchString(output) || strings.Contains(output, secretMark) {
		t.Errorf("want %q and no secret in:\n%s", cause, output)
	}
}

func wantNoSecretLogged(t *testing.T, p *cluster.Process) {
	t.Helper()
	must.Omit(t, "the log of "+p.String(), must.Get(p.Log()), secretMark)
}

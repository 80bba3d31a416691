//go:build !short

package e2e

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

func eachService(t *testing.T, test func(t *testing.T, service string)) {
	t.Parallel()
	for _, service := range []string{"inventory", "lockd"} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			test(t, service)
		})
	}
}

// mountSecret fills or updates a directory as the kubelet does: each file is a link
// through ..data, which is a link that is swapped.
func mountSecret(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	version, data := must.Get(os.MkdirTemp(dir, "..")), filepath.Join(dir, "..data") //nolint:usetesting // It must be in dir.
	old, _ := os.Readlink(data)                                                      // there is none at first
	for name, text := range files {
		overwrite(t, filepath.Join(version, name), text)
		if old == "" {
			must.OK(t, os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))
		}
	}
	must.OK(t, os.Symlink(version, data+"_tmp"))
	must.OK(t, os.Rename(data+"_tmp", data))
	must.OK(t, os.RemoveAll(old))
}

func overwrite(t *testing.T, path, text string) {
	t.Helper()
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
}

// hangUp sends SIGHUP, and waits for one more line in the log that has all the fragments.
func hangUp(t *testing.T, p *cluster.Process, fragments ...string) {
	t.Helper()
	before := len(must.Get(p.Log()))
	must.OK(t, syscall.Kill(p.PID(), syscall.SIGHUP))
	must.Await(t, fmt.Sprintf("a line with %q", fragments), func() bool {
		_, since, _ := strings.Cut(must.Get(p.Log())[before:], "asked to reload")
		return slices.ContainsFunc(strings.Split(since, "\n"), func(line string) bool { return must.HasAll(line, fragments...) })
	})
}

func adminKey(name string) string { return name + " " + secretOf(name) + " admin\n" }

func TestAPIKeysFollowTheirFileAndABadOneChangesNothing(t *testing.T) {
	eachService(t, func(t *testing.T, service string) {
		dir := t.TempDir()
		keys := filepath.Join(dir, "keys")
		mountSecret(t, dir, map[string]string{"keys": adminKey("old")})
		p, err := cluster.ForTest(t).Unready(t.Context(), service, "--api-keys-file", keys)
		must.OK(t, err)
		awaitAdmitted := func(name string) {
			must.Await(t, name+" to be let in", func() bool {
				status, _ := ask(t, p, name, "GET /whoami", "")
				return status == http.StatusOK
			})
		}
		wantOnly := func(admitted string, failing int) {
			t.Helper()
			for _, name := range []string{"", "old", "new", "last"} {
				want := http.StatusUnauthorized
				if name == admitted {
					want = http.StatusOK
				}
				expect(t, want, p, name, "GET /v1/locks", "")
			}
			must.Contain(t, "the metrics", expect(t, http.StatusOK, p, "", "GET /metrics", ""), fmt.Sprintf("\n%s_reloads_failing %d\n", service, failing))
		}
		awaitAdmitted("old")
		kept := shop.NewClientAs(secretOf("old"), p.Addr)
		defer kept.Close()
		must.Equal(t, "the first answer", must.Get(kept.Send(t.Context(), shop.Route("GET /whoami", ""))).Status, http.StatusOK)

		mountSecret(t, dir, map[string]string{"keys": adminKey("new")})
		awaitAdmitted("new")
		wantOnly("new", 0)
		must.Equal(t, "the answer on an open connection", must.Get(kept.Send(t.Context(), shop.Route("GET /whoami", ""))).Status, http.StatusUnauthorized)

		for text, cause := range map[string]string{
			"":                                      "there is no key in it",
			"# nobody\n":                            "there is no key in it",
			adminKey("last") + adminKey("old")[:20]: "key number 2",
		} {
			overwrite(t, keys, text)
			hangUp(t, p, `"level":"ERROR"`, "a reload failed", cause)
			wantOnly("new", 1)
		}
		must.OK(t, os.Remove(keys))
		hangUp(t, p, "a reload failed", "no such file")
		wantOnly("new", 1)

		overwrite(t, keys, adminKey("last"))
		hangUp(t, p, `"reloaded"`, "api-keys")
		wantOnly("last", 0)
		must.Omit(t, "the log", must.Get(p.Log()), "a-secret")
		wantJSONLog(t, p)
	})
}

func TestSIGHUPDoesNotEndAServiceThatHasNoFiles(t *testing.T) {
	eachService(t, func(t *testing.T, service string) {
		p, err := cluster.ForTest(t).Unready(t.Context(), service)
		must.OK(t, err)
		hangUp(t, p, `"settings":0`)
		expect(t, http.StatusOK, p, "", "GET /healthz", "")
	})
}

// visitor returns a client that resumes its TLS sessions.
func visitor(t *testing.T, files tlsconfig.Files, keepAlive bool) *http.Client {
	secure := must.Get(files.Client())
	secure.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: secure, DisableKeepAlives: !keepAlive}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func visit(ctx context.Context, client *http.Client, addr string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+addr+"/healthz", http.NoBody)
	if err != nil {
		return err
	}
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	_, err = io.Copy(io.Discard, res.Body)
	return err
}

func TestCertificatesFollowTheirFilesAndServingNeverBreaks(t *testing.T) {
	eachService(t, func(t *testing.T, service string) {
		c, dir, ctx := cluster.ForTest(t), t.TempDir(), t.Context()
		first, second, third := must.Get(c.NewCerts()), must.Get(c.NewCerts()), must.Get(c.NewCerts())
		mount := func(server tlsconfig.Files) {
			mountSecret(t, dir, map[string]string{"crt": must.Read(t, server.Cert), "key": must.Read(t, server.Key), "ca": must.Read(t, server.CA)})
		}
		mount(first.Server)
		addr, open, resuming := must.Get(c.ReserveAddr()), visitor(t, first.Client, true), visitor(t, first.Client, false)
		p, err := c.Prepare(cluster.Command{
			Addr: addr, Probe: func(ctx context.Context) error { return visit(ctx, open, addr) },
			Argv: []string{service, "serve", "--listen", addr, "--tls-cert", dir + "/crt", "--tls-key", dir + "/key", "--tls-client-ca", dir + "/ca"},
		})
		must.OK(t, err)
		must.OK(t, p.Start(ctx))
		must.OK(t, visit(ctx, resuming, addr))
		visitAs := func(own, server cluster.Certs) error {
			return visit(ctx, visitor(t, tlsconfig.Files{CA: server.Client.CA, Cert: own.Client.Cert, Key: own.Client.Key}, false), addr)
		}

		mount(second.Server)
		must.Eventually(t, func() error { return visitAs(second, second) })
		must.OK(t, visit(ctx, open, addr))
		must.Fail(t, "a client of the old CA", visitAs(first, second))
		must.Fail(t, "a client that resumes its session under the old CA", visit(ctx, resuming, addr))

		overwrite(t, dir+"/crt", must.Read(t, third.Server.Cert))
		hangUp(t, p, "a reload failed", "private key does not match")
		must.OK(t, visitAs(second, second))
		overwrite(t, dir+"/key", must.Read(t, third.Server.Key))
		must.Eventually(t, func() error { return visitAs(second, third) })

		overwrite(t, dir+"/ca", "")
		hangUp(t, p, "a reload failed", "TLS CA")
		must.OK(t, visitAs(second, third))
		must.Fail(t, "a client with no certificate", visitAs(cluster.Certs{}, third))

		mount(expired(t, third.Server))
		hangUp(t, p, "a reload failed", "expired at")
		must.OK(t, visitAs(second, third))
	})
}

// expired returns the files with a certificate for the same key, whose time is over.
func expired(t *testing.T, files tlsconfig.Files) tlsconfig.Files {
	own := must.Get(tls.LoadX509KeyPair(files.Cert, files.Key))
	past := &x509.Certificate{NotAfter: time.Now().Add(-time.Minute)}
	der := must.Get(x509.CreateCertificate(rand.Reader, past, past, own.Leaf.PublicKey, own.PrivateKey))
	files.Cert = must.Write(t, "expired.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	return files
}

func TestAServiceShowsItsLockStoreItsRenewedCertificate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	nodes, err := s.SecureRedis(t.Context(), s.certs, s.right.Login, backend.DefaultNamespace)
	must.OK(t, err)

	dir, own := t.TempDir(), s.right
	own.tls.Cert, own.tls.Key = dir+"/crt", dir+"/key"
	mount := func(files tlsconfig.Files) {
		mountSecret(t, dir, map[string]string{"crt": must.Read(t, files.Cert), "key": must.Read(t, files.Key)})
	}
	mount(must.Get(s.NewCerts()).Client) // which Redis does not trust
	lockFlags := own.lockFlags("redis", nodes[0].Addr)
	lockd, err := s.Unready(t.Context(), "lockd", lockFlags...)
	must.OK(t, err)
	inventory, err := s.Unready(t.Context(), "inventory", lockFlags...)
	must.OK(t, err)
	wantUnready(t, lockd)
	wantUnready(t, inventory)

	mount(s.right.tls)
	for _, p := range []*cluster.Process{lockd, inventory} {
		must.Await(t, p.String()+" to be ready", func() bool {
			status, _ := ask(t, p, "", "GET /readyz", "")
			return status == http.StatusOK
		})
	}
}

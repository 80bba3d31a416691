package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// A Login is what a secure server wants, besides TLS with a client certificate.
type Login struct {
	Username, Password string
}

// RedisUser returns the flags that give a Redis the user of this name in docs/access.md,
// with the login and the namespace in place of the page's.
func RedisUser(documented string, login Login, namespace string) ([]string, error) {
	root, err := checkout()
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(root, "docs", "access.md"))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(page)) {
		if rules, ok := strings.CutPrefix(line, "user "+documented+" "); ok {
			rules = strings.NewReplacer("PASSWORD", login.Password, "lockstock", namespace).Replace(rules)
			return append([]string{"--user", login.Username}, strings.Fields(rules)...), nil
		}
	}
	return nil, fmt.Errorf("docs/access.md has no Redis user %q", documented)
}

// SecureRedis starts a node that speaks only TLS. Its one login is the documented user
// for locks in the namespace.
func (c *Cluster) SecureRedis(ctx context.Context, certs Certs, login Login, namespace string) (Group, error) {
	client, err := certs.Client.Client()
	if err != nil {
		return nil, err
	}
	user, err := RedisUser("locks", login, namespace)
	if err != nil {
		return nil, err
	}
	return c.redis(ctx, 1, client, append([]string{
		"--tls-cert-file", certs.Server.Cert, "--tls-key-file", certs.Server.Key, "--tls-ca-cert-file", certs.Server.CA,
		"--user", "default", "off",
	}, user...))
}

// SecureEtcd starts a member that speaks only TLS to clients. The login may use only
// the keys that begin with namespace and a slash.
func (c *Cluster) SecureEtcd(ctx context.Context, certs Certs, login Login, namespace string) (Group, error) {
	client, err := certs.Client.Client()
	if err != nil {
		return nil, err
	}
	members, err := c.etcd(ctx, 1, client, []string{
		"--cert-file", certs.Server.Cert, "--key-file", certs.Server.Key, "--trusted-ca-file", certs.Server.CA,
		"--client-cert-auth", "--bcrypt-cost", "4", "--enable-grpc-gateway=false",
	})
	if err != nil {
		return nil, err
	}
	return members, enableEtcdAuth(ctx, members[0].Addr, client, login, namespace+"/")
}

func enableEtcdAuth(ctx context.Context, addr string, secure *tls.Config, login Login, prefix string) error {
	admin, err := clientv3.New(clientv3.Config{Endpoints: []string{origin(addr, secure)}, TLS: secure, Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	defer admin.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, name := range []string{"root", login.Username} { // etcd insists on a root
		if _, err := admin.UserAdd(ctx, name, login.Password); err != nil {
			return err
		}
		if _, err := admin.RoleAdd(ctx, name); err != nil {
			return err
		}
		if _, err := admin.UserGrantRole(ctx, name, name); err != nil {
			return err
		}
	}
	readWrite := clientv3.PermissionType(clientv3.PermReadWrite)
	if _, err := admin.RoleGrantPermission(ctx, login.Username, prefix, clientv3.GetPrefixRangeEnd(prefix), readWrite); err != nil {
		return err
	}
	_, err = admin.AuthEnable(ctx)
	return err
}

// SecureLockd starts a lockd, with its embedded etcd, that speaks only TLS.
func (c *Cluster) SecureLockd(ctx context.Context, certs Certs, apiKey string) (Group, error) {
	client, err := certs.Client.Client()
	if err != nil {
		return nil, err
	}
	return c.service(ctx, "lockd", LockdBinary, 1, client, "/readyz", []string{
		"--api-keys", "test " + apiKey + " admin", "--tls-cert", certs.Server.Cert, "--tls-key", certs.Server.Key, "--tls-client-ca", certs.Server.CA,
	})
}

// SecureSQL starts a server on which the login may use the database of its own name.
// Root is left as it is.
func (c *Cluster) SecureSQL(ctx context.Context, flavor Flavor, certs Certs, login Login) (*SQLServer, error) {
	s, err := c.SQL(ctx, flavor, "--ssl-cert="+certs.Server.Cert, "--ssl-key="+certs.Server.Key, "--ssl-ca="+certs.Server.CA)
	if err != nil {
		return nil, err
	}
	return s, s.Run(ctx, fmt.Sprintf(`CREATE DATABASE %[1]s;
		CREATE USER %[1]s IDENTIFIED BY '%[2]s' REQUIRE X509;
		GRANT ALL ON %[1]s.* TO %[1]s`, login.Username, login.Password))
}

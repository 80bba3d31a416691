//go:build !short

package etcdlock

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
)

func TestDriverWithAPasswordMayStartBeforeEtcd(t *testing.T) {
	t.Parallel()
	group, admin := startEtcd(t, 1, "--bcrypt-cost", "4")
	_, err := admin.UserAdd(t.Context(), "root", "secret")
	must(t, err)
	_, err = admin.UserGrantRole(t.Context(), "root", "root")
	must(t, err)
	_, err = admin.AuthEnable(t.Context())
	must(t, err)

	group[0].Kill()
	right := openConfig(t, clientv3.Config{Endpoints: group.Addrs(), Username: "root", Password: "secret"})
	wrong := openConfig(t, clientv3.Config{Endpoints: group.Addrs(), Username: "root", Password: "guess"})
	must(t, group[0].Start(t.Context()))
	awaitReady(t, right)
	_, err = right.Renew(t.Context(), acquire(t, right, "a").ID)
	must(t, err)
	eventually(t, "the wrong password is blamed", func() bool {
		return strings.Contains(fmt.Sprint(wrong.Ping(t.Context())), "authentication failed")
	})
}

func TestUntrustedCertificateIsNamed(t *testing.T) {
	t.Parallel()
	c := cluster.ForTest(t)
	certs, err := c.NewCerts()
	must(t, err)
	group, err := c.SecureEtcd(t.Context(), certs, cluster.Login{Username: "shop", Password: "secret"}, "shop")
	must(t, err)
	distrustful, err := certs.Client.Client()
	must(t, err)
	distrustful.RootCAs = x509.NewCertPool()

	for _, cfg := range []clientv3.Config{{Username: "shop", Password: "secret"}, {}} {
		cfg.Endpoints, cfg.TLS = group.Addrs(), distrustful
		d := openConfig(t, cfg)
		eventually(t, "the certificate is blamed", func() bool {
			err := d.Ping(t.Context())
			return errors.Is(err, lock.ErrUnavailable) && strings.Contains(err.Error(), "signed by unknown authority")
		})
	}
}

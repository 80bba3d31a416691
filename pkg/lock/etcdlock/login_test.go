//go:build !short

package etcdlock

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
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

func TestFailedHandshakeIsNamed(t *testing.T) {
	t.Parallel()
	group, _ := startEtcd(t, 1) // which does not speak TLS
	for name, cfg := range map[string]clientv3.Config{"WithAPassword": {Username: "root", Password: "secret"}, "WithoutOne": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg.Endpoints, cfg.TLS = group.Addrs(), &tls.Config{MinVersion: tls.VersionTLS12}
			d := openConfig(t, cfg)
			eventually(t, "the handshake is blamed", func() bool {
				err := d.Ping(t.Context())
				return errors.Is(err, lock.ErrUnavailable) && strings.Contains(err.Error(), "handshake failed")
			})
		})
	}
}

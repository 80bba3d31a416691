//go:build !short

package kubernetes

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// These are the stores that a team already has. Each wants TLS and a client certificate
// from whoever has this login.
var (
	login = cluster.Login{Username: "shop", Password: "only-for-this-test"}
	certs cluster.Certs
	mysql *cluster.SQLServer
)

func TestMain(m *testing.M) {
	cluster.Main(m, func(c *cluster.Cluster) (err error) {
		if certs, err = c.NewCerts(); err == nil {
			mysql, err = c.SecureSQL(context.Background(), cluster.Preferred, certs, login)
		}
		return err
	})
}

// ownDatabase gives the shell the variable of an empty database, which needs no TLS.
func (o *operator) ownDatabase() {
	dsn, err := mysql.NewDatabase(o.Context())
	must.OK(o.T, err)
	o.set("dsn", dsn)
}

// ownRedis gives the shell the variables and the files with which to reach a Redis.
func (o *operator) ownRedis() {
	redis, err := o.cluster.SecureRedis(o.Context(), certs, login, backend.DefaultNamespace)
	must.OK(o.T, err)
	for name, path := range map[string]string{"ca.pem": certs.Client.CA, "client.pem": certs.Client.Cert, "client.key": certs.Client.Key} {
		must.OK(o.T, os.Symlink(path, filepath.Join(o.dir, name)))
	}
	o.set("backend", "redis")
	o.set("endpoints", redis[0].Addr)
	o.set("username", login.Username)
	o.set("password", login.Password)
}

//go:build !short

package kubernetes

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const image = "registry.example.com/shop/lockstock:v1"

func TestEachOverlayIsAdmittedAndSellsExactlyTheStock(t *testing.T) {
	mysql, err := cluster.ForTest(t).SQL(t.Context(), cluster.Preferred)
	must.OK(t, err)

	t.Run("redis", func(t *testing.T) {
		n := install(newOperator(t), map[string]int{"redis": 3, "mysql": 1}, "A MySQL to try it with", "With Redis")
		n.standInForMySQL(mysql)
		n.startAll()
		n.checkSale()
		n.checkLoadJob()
		n.checkRedisKeepsItsLocks()
		n.checkBadPodIsRefused()
	})
	t.Run("etcd", func(t *testing.T) {
		n := install(newOperator(t), map[string]int{"etcd": 3, "mysql": 1}, "A MySQL to try it with", "With etcd")
		n.standInForMySQL(mysql)
		n.startAll()
		n.checkSale()
		if args := n.podsOf("etcd")[0].container().Args; !slices.Contains(args, "--auto-compaction-retention=5m") {
			t.Errorf("etcd does not compact: %q", args)
		}
	})
	t.Run("external", func(t *testing.T) {
		o := newOperator(t)
		o.ownServers(mysql)
		n := install(o, nil, "With your own servers", "TLS to your servers")
		n.startAll()
		n.checkSale()
	})
}

// install follows the page, and waits for the Pods of the services and of the stores.
func install(o *operator, stores map[string]int, headings ...string) *node {
	o.env = append(o.env, "image="+image)
	o.follow(append([]string{"The image", "The namespace and the API keys"}, headings...)...)

	want := map[string]int{"inventory": 3, "lockd": 2}
	maps.Copy(want, stores)
	var pods []pod
	must.Eventually(o.T, func() error {
		pods = list[pod](o, "pods")
		got := map[string]int{}
		for _, p := range pods {
			got[p.app()]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the Pods are %v, want %v\n%s", got, want, o.run("kubectl -n lockstock get events"))
		}
		return nil
	})
	if refusals := o.run("kubectl -n lockstock get events --field-selector reason=FailedCreate -o name"); refusals != "" {
		o.Errorf("Pods were refused: %s", refusals)
	}

	delete(want, "mysql") // which has one Pod, and so no budget
	must.Eventually(o.T, func() error {
		got := map[string]int{}
		for _, b := range list[budget](o, "poddisruptionbudgets") {
			got[b.Metadata.Name] = b.Status.DesiredHealthy + 1
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the budgets keep all but one of %v, want of %v", got, want)
		}
		return nil
	})
	return newNode(o, pods)
}

// ownServers gives the shell the variables of a team with a MySQL, and a Redis that wants
// TLS, a client certificate and a login.
func (o *operator) ownServers(mysql *cluster.SQLServer) {
	dsn, err := mysql.NewDatabase(o.Context())
	must.OK(o.T, err)
	certs, err := o.cluster.NewCerts()
	must.OK(o.T, err)
	login := cluster.Login{Username: "shop", Password: "only-for-this-test"}
	redis, err := o.cluster.SecureRedis(o.Context(), certs, login, "lockstock")
	must.OK(o.T, err)
	for name, path := range map[string]string{"ca.pem": certs.Client.CA, "client.pem": certs.Client.Cert, "client.key": certs.Client.Key} {
		must.OK(o.T, os.Symlink(path, filepath.Join(o.dir, name)))
	}
	o.env = append(o.env, "dsn="+dsn, "backend=redis", "endpoints="+redis[0].Addr, "username="+login.Username, "password="+login.Password)
}

func (n *node) podsOf(apps ...string) []pod {
	return slices.DeleteFunc(slices.Clone(n.pods), func(p pod) bool { return !slices.Contains(apps, p.app()) })
}

// standInForMySQL makes the database and the user, as the image does with its Pod's variables.
func (n *node) standInForMySQL(server *cluster.SQLServer) {
	p := n.podsOf("mysql")[0]
	n.addrs[podPort{p.Metadata.Name, 3306}] = server.Addr
	env := n.environment(p)
	must.OK(n.T, server.Run(n.Context(), fmt.Sprintf(`
		DROP DATABASE IF EXISTS %[1]s; CREATE DATABASE %[1]s;
		DROP USER IF EXISTS %[2]s; CREATE USER %[2]s IDENTIFIED BY '%[3]s'; GRANT ALL ON %[1]s.* TO %[2]s`,
		env["MYSQL_DATABASE"], env["MYSQL_USER"], env["MYSQL_PASSWORD"])))

	if n.connects(n.podsOf("lockd")[0], endpoint{p, 3306}) {
		n.Error("lockd can reach MySQL")
	}
}

// startAll starts the services before the lock store's Pods, and waits until all are ready.
func (n *node) startAll() {
	services, stores := n.podsOf("inventory", "lockd"), n.podsOf("redis", "etcd")
	running := n.start(services)
	if len(stores) > 0 {
		for _, p := range running {
			if err := p.live(n.Context()); err != nil {
				n.Errorf("%v is not live without its lock store: %v", p, err)
			}
		}
		if running[0].ready(n.Context()) == nil {
			n.Errorf("%v is ready without its lock store", running[0])
		}
	}
	for _, p := range append(n.start(stores), running...) {
		must.Eventually(n.T, func() error { return p.ready(n.Context()) })
	}
	for _, p := range services {
		if got := p.container().Image; got != image {
			n.Errorf("%s has the image %s", p.Metadata.Name, got)
		}
		scrape := p.Metadata.Annotations
		must.OK(n.T, get(n.Context(), n.addr(p, scrape["prometheus.io/port"]), scrape["prometheus.io/path"]))
	}
}

func (n *node) start(pods []pod) (running []process) {
	var group cluster.Group
	for _, p := range pods {
		run := n.prepare(p)
		running, group = append(running, run), append(group, run.Process)
	}
	must.OK(n.T, group.Start(n.Context()))
	return running
}

func (n *node) checkRedisKeepsItsLocks() {
	p := n.podsOf("redis")[0]
	login := []string{"REDISCLI_AUTH=" + n.secrets["lock-store"]["LOCK_PASSWORD"]}
	for setting, want := range map[string]string{"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"} {
		got, err := redisCLI(n.Context(), n.mainAddr(p), login, "redis-cli", "config", "get", setting)
		if err != nil || got != setting+"\n"+want+"\n" {
			n.Errorf("Redis has %q, want %s (%v)", got, want, err)
		}
	}
	if n.prober(p, p.container().ReadinessProbe, []string{})(n.Context()) == nil {
		n.Error("Redis passes its probe without the password")
	}
}

// checkBadPodIsRefused shows that the profile would have stopped our Pods, and warned of them.
func (o *operator) checkBadPodIsRefused() {
	for script, want := range map[string]string{
		"kubectl -n lockstock run bad --image=bad":               `forbidden: violates PodSecurity "restricted:latest"`,
		"kubectl -n lockstock create deployment bad --image=bad": `Warning: would violate PodSecurity "restricted:latest"`,
	} {
		if _, err := o.try(script); !strings.Contains(fmt.Sprint(err), want) {
			o.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}

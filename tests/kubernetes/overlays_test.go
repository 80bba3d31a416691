//go:build !short

package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/tlsconfig"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const image = "registry.example.com/shop/lockstock:v1"

func TestEachOverlayIsAdmittedAndSellsExactlyTheStock(t *testing.T) {
	t.Parallel()
	t.Run("redis", func(t *testing.T) {
		n := newOperator(t).install(map[string]int{"inventory": 3, "lockd": 2, "redis": 3, "mysql": 1}, "A MySQL to try it with", "With Redis")
		n.standInForMySQL()
		n.startAll()
		n.checkSale()
		n.checkLoadJob()
		n.checkRedisKeepsItsLocks()
		n.checkBadPodIsRefused()
	})
	t.Run("etcd", func(t *testing.T) {
		n := newOperator(t).install(map[string]int{"inventory": 3, "lockd": 2, "etcd": 3, "mysql": 1}, "A MySQL to try it with", "With etcd")
		n.standInForMySQL()
		n.startAll()
		n.checkSale()
		if args := n.podsOf("etcd")[0].container().Args; !slices.Contains(args, "--auto-compaction-retention=5m") {
			t.Errorf("etcd does not compact: %q", args)
		}
	})
	t.Run("external", func(t *testing.T) {
		o := newOperator(t)
		o.ownDatabase()
		o.ownRedis()
		n := o.install(map[string]int{"inventory": 3, "lockd": 2}, "With your own servers", "TLS to your servers")
		n.startAll()
		n.checkSale()
	})
}

func TestTheLockdOverlayNeedsNothingOfTheInventory(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	o.ownDatabase()
	n := o.install(map[string]int{"lockd": 2}, "lockd alone")
	must.Omit(t, "the objects", n.run("kubectl -n lockstock get all,configmaps -o name"), "inventory")
	n.startAll()
	n.checkLocksExclude(n.admitted(n.labelCaller(), "lockd", 7070, 2), tlsconfig.Files{})
}

// install follows the page, and waits for the workloads' Pods.
func (o *operator) install(pods map[string]int, headings ...string) *node {
	o.set("image", image)
	o.follow(append([]string{"The image", "The namespace and the API keys"}, headings...)...)
	return o.awaitPods(pods)
}

func (n *node) podsOf(apps ...string) []pod {
	return slices.DeleteFunc(slices.Clone(n.pods), func(p pod) bool { return !slices.Contains(apps, p.app()) })
}

// standInForMySQL makes the database and the user, as the image does with its Pod's variables.
func (n *node) standInForMySQL() {
	p := n.podsOf("mysql")[0]
	n.addrs[podPort{p.Metadata.Name, 3306}] = mysql.Addr
	env := n.environment(p)
	must.OK(n.T, mysql.Run(n.Context(), fmt.Sprintf(`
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
		must.OK(n.T, get(n.Context(), cmp.Or(scrape["prometheus.io/scheme"], "http"), n.addr(p, scrape["prometheus.io/port"]), scrape["prometheus.io/path"]))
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

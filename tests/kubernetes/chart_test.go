//go:build !short

package kubernetes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/tlsconfig"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

func TestThreeReleasesOfTheChartShareANamespaceFromInstallToUninstall(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	o.ownDatabase()
	o.ownRedis()
	must.OK(t, os.Symlink(certs.Server.Cert, filepath.Join(o.dir, "server.pem")))
	must.OK(t, os.Symlink(certs.Server.Key, filepath.Join(o.dir, "server.key")))
	o.follow("The namespace and the API keys", "Both services, on MySQL alone", "lockd alone, on Redis, with TLS")
	o.installOutlet()
	o.run("for values in shop jobs outlet; do helm lint --strict deploy/k8s/chart -f $values.yaml; done")

	n := o.awaitPods(map[string]int{"shop-inventory": 3, "shop-lockd": 2, "jobs-lockd": 2, "outlet-inventory": 2})
	n.checkChartAgreesWithTheManifests()
	n.checkNoCredentialIsInAnObject()
	n.startAll()
	n.checkStockIsSoldOnce(n.replicas(nil, "shop-inventory", 8080, 3))
	n.checkStockIsSoldOnce(n.replicas(nil, "outlet-inventory", 80, 2))
	n.checkLocksExclude(n.replicas(nil, "shop-lockd", 7070, 2), tlsconfig.Files{})
	n.checkLocksExclude(n.replicas(nil, "jobs-lockd", 7070, 2), tlsconfig.Files{CA: certs.Client.CA})

	n.checkUpgrade()
	n.checkWebhook()
	n.checkUninstall()
}

// installOutlet installs the inventory alone, with the values that the page has no example of.
func (o *operator) installOutlet() {
	etcd, err := o.cluster.SecureEtcd(o.Context(), certs, login, "outlet")
	must.OK(o.T, err)
	values := strings.ReplaceAll(must.Read(o.T, "testdata/outlet.yaml"), "ETCD", etcd[0].Addr)
	must.OK(o.T, os.WriteFile(filepath.Join(o.dir, "outlet.yaml"), []byte(values), 0o600))
	o.set("mysql", mysql.Addr)
	o.run(`kubectl -n lockstock create secret generic outlet --from-literal=url="$username:$password@tcp($mysql)/$username"
		kubectl -n lockstock create serviceaccount outlet
		kubectl create priorityclass checkout --value=1000
		helm -n lockstock install outlet deploy/k8s/chart -f outlet.yaml`)

	const fields = "{.metadata.labels.team} {.metadata.annotations.owner} {.spec.imagePullSecrets[0].name} {.spec.serviceAccountName} " +
		"{.spec.priorityClassName} {.spec.nodeSelector.pool} {.spec.tolerations[0].key} {.spec.affinity..topologyKey} {.spec.securityContext.runAsUser}"
	got := o.run("kubectl -n lockstock get deployment outlet-inventory -o jsonpath='" + strings.ReplaceAll(fields, "{", "{.spec.template") + "'")
	must.Equal(o.T, "the Pods' own values", got, "sales ops registry outlet checkout steady dedicated rack ")
}

// A promise is what a Deployment says about staying up and about privilege.
type promise struct {
	Spec struct {
		MinReadySeconds int
		Strategy        map[string]any
		Template        struct {
			Spec struct {
				TerminationGracePeriodSeconds                    int
				AutomountServiceAccountToken, EnableServiceLinks *bool
				SecurityContext                                  map[string]any
				TopologySpreadConstraints                        []struct {
					TopologyKey, WhenUnsatisfiable string
					MaxSkew                        int
				}
				Containers []struct{ LivenessProbe, ReadinessProbe, Resources, SecurityContext map[string]any }
			}
		}
	}
}

func (o *operator) checkChartAgreesWithTheManifests() {
	read := func(script string) (p promise) {
		must.OK(o.T, json.NewDecoder(strings.NewReader(o.run(script))).Decode(&p)) // a file's Deployment comes first
		return p
	}
	for _, service := range []string{"inventory", "lockd"} {
		must.Match(o.T, "the chart's "+service,
			read("kubectl -n lockstock get -o json deployment shop-"+service),
			read("kubectl -n lockstock create -o json --dry-run=server -f deploy/k8s/base/"+service+".yaml"))
	}
}

func (n *node) checkNoCredentialIsInAnObject() {
	objects := n.run("kubectl -n lockstock get all,configmaps -o yaml")
	for _, credential := range []string{n.secrets["database"]["dsn"], login.Password, n.apiKey("lockd", "jobs")} {
		must.Omit(n.T, "what is not a Secret", objects, credential)
	}
	must.Omit(n.T, "the command lines, into which a kubelet would put a variable", objects, "$(")
}

// upgrade follows a section of the page, and returns the one new Pod that a rollout begins with.
// No old Pod may go before that one is ready, which here it never becomes.
func (n *node) upgrade(heading string) pod {
	n.follow(heading)
	n.readSecrets()
	var added []pod
	must.Eventually(n.T, func() error {
		pods := list[pod](n.operator, "pods")
		added = slices.DeleteFunc(slices.Clone(pods), func(p pod) bool {
			return slices.ContainsFunc(n.pods, func(old pod) bool { return old.Metadata.Name == p.Metadata.Name })
		})
		if len(added) != 1 || len(pods) != len(n.pods)+1 {
			return fmt.Errorf("%d Pods have become %d, of which %d are new", len(n.pods), len(pods), len(added))
		}
		return nil
	})
	n.pods = append(n.pods, added[0])
	return added[0]
}

func (n *node) checkUpgrade() {
	collector := "http://" + n.unusedAddr()
	n.set("collector", collector)
	p := n.upgrade("Changing a release")
	must.Equal(n.T, "what was upgraded", p.workload(), "shop-lockd")
	must.Equal(n.T, "the collector", n.environment(p)["OTEL_EXPORTER_OTLP_ENDPOINT"], collector)
	must.Contain(n.T, "the arguments", strings.Join(p.container().Args, " "), "--max-waiters=10000", "--shutdown-delay=5s")

	running := n.start([]pod{p})[0]
	must.Eventually(n.T, func() error { return running.ready(n.Context()) })
	must.Is(n.T, n.tryLock(running.Addr, tlsconfig.Files{}), lock.ErrHeld) // from an old Pod
}

func (n *node) checkWebhook() {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	n.set("receiver", receiver.URL)
	p := n.upgrade("Adding a webhook")
	must.Equal(n.T, "what was upgraded", p.workload(), "shop-inventory")

	admin := shop.NewClientAs(n.apiKey("inventory", "ops"), n.start([]pod{p})[0].Addr)
	defer admin.Close()
	must.Await(n.T, "the webhook to be listed", func() bool {
		answer, err := admin.Do(n.Context(), shop.Route("GET /v1/webhooks", ""))
		return err == nil && must.HasAll(answer.Body, `"search"`, receiver.URL)
	})
}

func (o *operator) checkUninstall() {
	o.follow("Removing a release")
	left := o.run("kubectl -n lockstock get deployments,services,poddisruptionbudgets,horizontalpodautoscalers -o name")
	must.Match(o.T, "what is left", strings.Fields(left), []string{
		"deployment.apps/jobs-lockd", "deployment.apps/outlet-inventory", "service/jobs-lockd", "service/outlet-inventory",
		"poddisruptionbudget.policy/jobs-lockd", "poddisruptionbudget.policy/outlet-inventory",
	})
	o.run("kubectl -n lockstock get secret api-keys database")
}

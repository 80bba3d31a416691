//go:build !short

package kubernetes

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// required are the fewest values that install both services.
var required = []string{
	"image.repository=lockstock", "image.tag=v1", "lockStore.backend=mysql", "lockStore.dsn.secret=database",
	"lockd.apiKeys.secret=keys", "inventory.apiKeys.secret=keys", "inventory.database.dsn.secret=database",
}

func render(t *testing.T, values ...string) *exec.Cmd {
	helm, err := cluster.Helm()
	must.OK(t, err)
	cmd := exec.CommandContext(t.Context(), helm, "template", "../../deploy/k8s/chart", "--set", strings.Join(values, ","))
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

func TestTheChartNamesAMissingValue(t *testing.T) {
	t.Parallel()
	must.Exit(t, render(t, strings.Join(required, ","), "podLabels=null,podAnnotations=null,lockd.args=null,lockd.env=null"), 0)
	for i, value := range required {
		path, _, _ := strings.Cut(value, "=")
		must.Exit(t, render(t, slices.Concat(required[:i], required[i+1:])...), 1, strings.Split(path, ".")...)
	}
}

func TestTheChartNamesAWrongValueAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	const redis = "lockStore.dsn.secret=null,lockStore.backend=redis"
	for change, says := range map[string][]string{
		"lockStore.backend=zookeeper":          {"backend", "mysql", "redis", "etcd"},
		"lockStore.password=hunter2":           {"password", "object"},
		"lockStore.tls.clientCertificate=true": {"tls", "secret"},
		"lockd.apiKeys.secret=null":            {"apiKeys", "secret"},
		"lockd.replicaCount=3":                 {"replicaCount", "not allowed"},
		"lockd.replicas=two":                   {"replicas", "integer"},
		redis:                                  {"lockStore", "endpoints"},

		"lockd.enabled=false,inventory.enabled=false":                    {"nothing to install"},
		"lockStore.endpoints={db:3306}":                                  {"mysql takes its address and login from dsn"},
		"lockStore.backend=etcd,lockStore.endpoints={etcd:2379}":         {"lockStore.dsn is for mysql"},
		"inventory.replicas=9":                                           {"inventory.autoscaling.maxReplicas"},
		"lockd.shutdownDelaySeconds=30":                                  {"lockd.terminationGracePeriodSeconds must be over"},
		"lockd.args={--tls-client-ca=ca.pem}":                            {"probes show no client certificate"},
		redis + ",lockStore.endpoints={redis://:hunter2@redis:6379}":     {"lockStore.endpoints has a login"},
		"lockd.args={--lock-password,hunter2}":                           {"sets --lock-password, which the chart decides"},
		"inventory.args={--redis-url=redis://:hunter2@redis}":            {"has a URL with a login"},
		"inventory.args={--db-read-dsn=u:hunter2@/d}":                    {"sets --db-read-dsn, which the chart decides"},
		"inventory.args={--webhook-secret=whsec_hunter2}":                {"has a webhook's secret"},
		"lockd.env[0].name=LOCKD_API_KEYS,lockd.env[0].value=a hunter2":  {"sets --api-keys, which the chart decides"},
		"lockd.env[0].name=PROXY,lockd.env[0].value=http://a:hunter2@to": {"has a URL with a login"},
	} {
		must.Omit(t, change, must.Exit(t, render(t, strings.Join(required, ","), change), 1, says...), "hunter2")
	}
}

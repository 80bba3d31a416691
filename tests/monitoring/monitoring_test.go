//go:build !short

package monitoring

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/lockstock/lockstock/tests/must"
)

const (
	alertsFile     = "../../deploy/monitoring/alerts.yaml"
	alertTestsFile = "../../deploy/monitoring/alerts_test.yaml"
	dashboardFile  = "../../deploy/monitoring/dashboard.json"
	docsFile       = "../../docs/monitoring.md"
)

func TestAlertsFireWhenTheyShould(t *testing.T) {
	must.OK(t, promtool(t, "check", "rules", "--lint-fatal", alertsFile))
	must.OK(t, promtool(t, "test", "rules", alertTestsFile))
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	tests, docs := must.Read(t, alertTestsFile), must.Read(t, docsFile)
	for _, a := range alerts(t) {
		if !strings.Contains(tests, "alertname: "+a.Alert+"\n") {
			t.Errorf("no test makes %s fire", a.Alert)
		}
		if !strings.Contains(docs, "| `"+a.Alert+"` |") {
			t.Errorf("%s is not documented", a.Alert)
		}
	}
}

func TestRunningServices(t *testing.T) {
	series, panels := scrapeEveryOutcome(t), dashboardQueries(t)

	t.Run("export all that the alerts and the dashboard name", func(t *testing.T) {
		var selectors []string
		for _, a := range alerts(t) {
			selectors = append(selectors, mentions(a.Expr)...)
		}
		for _, query := range panels {
			selectors = append(selectors, mentions(query)...)
		}
		must.OK(t, answered(t, series, selectors))
	})
	t.Run("fill every panel", func(t *testing.T) {
		must.OK(t, answered(t, series, panels))
	})
	t.Run("export what is documented, and nothing else", func(t *testing.T) {
		must.Match(t, "the exported metrics, against the documented", metricsIn(strings.Join(series, "\n")), metricsIn(must.Read(t, docsFile)))
	})
	t.Run("do not export what is misspelt", func(t *testing.T) {
		for typo, query := range map[string]string{
			"lockd_wayters": `lockd_waiters or lockd_wayters`,
			"bussy":         `rate(lockd_requests_total{code=~"ok|bussy"}[5m])`,
			"stroe":         `max by (namespace, stroe) (inventory_store_up)`,
		} {
			must.Fail(t, query, answered(t, series, mentions(query)), typo)
		}
	})
}

type alert struct{ Alert, Expr string }

func alerts(t *testing.T) (all []alert) {
	var file struct{ Groups []struct{ Rules []alert } }
	must.OK(t, yaml.Unmarshal([]byte(must.Read(t, alertsFile)), &file))
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	if all == nil {
		t.Fatal("there are no alerts")
	}
	return all
}

// dashboardQueries returns the panels' queries as Grafana would send them.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must.OK(t, json.Unmarshal([]byte(must.Read(t, dashboardFile)), &dashboard))
	variables := strings.NewReplacer("$namespace", "shop", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if queries == nil {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

var ownMetric = regexp.MustCompile(`\b((?:inventory|lockd)_\w+?)(?:_bucket|_sum|_count)?\b`)

func metricsIn(text string) (names []string) {
	for _, match := range ownMetric.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

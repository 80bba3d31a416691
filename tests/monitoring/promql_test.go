//go:build !short

package monitoring

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func promtool(t *testing.T, args ...string) error {
	path, err := cluster.Promtool()
	must.OK(t, err)
	if output, err := exec.CommandContext(t.Context(), path, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("promtool: %w\n%s", err, output)
	}
	return nil
}

// answered has Prometheus's engine run the queries on series that all rise. Its error
// names those that are malformed or find nothing.
func answered(t *testing.T, series, queries []string) error {
	type object = map[string]any
	var inputs, tests []object
	for _, s := range series {
		inputs = append(inputs, object{"series": s, "values": "1+1x5"})
	}
	for _, query := range queries {
		tests = append(tests, object{"expr": "absent(" + query + ")", "eval_time": "5m"})
	}
	text, err := json.Marshal(object{"tests": []object{{"interval": "1m", "input_series": inputs, "promql_expr_test": tests}}})
	must.OK(t, err)
	file := must.Write(t, "queries.yaml", string(text))
	return promtool(t, "test", "rules", file)
}

var (
	// In order: a list of labels; a function, range or operator; a selector.
	token   = regexp.MustCompile(`\b(?:\w+ by|on) \(([^)]*)\)|\w+\(|\[\w+\]|\b(?:and|or|unless)\b|\b([a-zA-Z_]\w*)(?:\{([^}]*)\})?`)
	matcher = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
)

// mentions returns a selector for each metric, label and label value in a query. The
// query itself would still find something with one of its alternatives misspelt.
func mentions(query string) (selectors []string) {
	for _, t := range token.FindAllStringSubmatch(query, -1) {
		labels, metric, matchers := t[1], t[2], t[3]
		for label := range strings.FieldsSeq(strings.ReplaceAll(labels, ",", " ")) {
			selectors = append(selectors, fmt.Sprintf(`{%s!=""}`, label))
		}
		if metric != "" {
			selectors = append(selectors, metric+"{"+matchers+"}")
		}
		for _, m := range matcher.FindAllStringSubmatch(matchers, -1) {
			for value := range strings.SplitSeq(m[2], "|") {
				selectors = append(selectors, fmt.Sprintf("%s{%s=%q}", metric, m[1], value))
			}
		}
	}
	return selectors
}

//go:build !short

package kubernetes

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// An operator has a copy of the manifests, and a shell whose kubectl and helm know only
// a control plane of its own.
type operator struct {
	*testing.T
	cluster *cluster.Cluster
	dir     string
	env     []string
}

func newOperator(t *testing.T) *operator {
	c, dir := cluster.ForTest(t), t.TempDir()
	plane, err := c.Kubernetes(t.Context())
	must.OK(t, err)
	must.OK(t, os.CopyFS(filepath.Join(dir, "deploy/k8s"), os.DirFS("../../deploy/k8s")))
	_, err = os.Stat(plane.Kubectl) // or the shell would find another
	must.OK(t, err)
	helm, err := cluster.Helm()
	must.OK(t, err)
	path := strings.Join([]string{filepath.Dir(plane.Kubectl), filepath.Dir(helm), os.Getenv("PATH")}, string(filepath.ListSeparator))
	return &operator{t, c, dir, []string{"PATH=" + path, "HOME=" + dir, "KUBECONFIG=" + plane.Kubeconfig}}
}

// set gives the shell a variable.
func (o *operator) set(name, value string) { o.env = append(o.env, name+"="+value) }

// try runs a script. Whatever it says on standard error, such as a warning, is an error.
func (o *operator) try(script string) (string, error) {
	var stderr strings.Builder
	shell := exec.CommandContext(o.Context(), "sh", "-eu", "-c", script)
	shell.Dir, shell.Env, shell.Stderr = o.dir, o.env, &stderr
	stdout, err := shell.Output()
	if err != nil || stderr.Len() > 0 {
		return "", fmt.Errorf("%s\nended with %v, and said: %s", script, shell.ProcessState, &stderr)
	}
	return string(stdout), nil
}

func (o *operator) run(script string) string {
	o.Helper()
	stdout, err := o.try(script)
	must.OK(o.T, err)
	return stdout
}

// follow runs the last shell block under each heading of docs/deploy.md.
func (o *operator) follow(headings ...string) {
	o.Helper()
	page, err := os.ReadFile("../../docs/deploy.md")
	must.OK(o.T, err)
	for _, heading := range headings {
		_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n##")
		blocks := strings.Split(section, "```sh\n")
		if len(blocks) < 2 {
			o.Fatalf("docs/deploy.md has no commands under %q", heading)
		}
		script, _, _ := strings.Cut(blocks[len(blocks)-1], "```")
		o.run(script)
	}
}

// awaitPods waits until each workload has its number of Pods, and a budget that keeps all
// but one of them. It returns a node that has yet to run them.
func (o *operator) awaitPods(want map[string]int) *node {
	var pods []pod
	must.Eventually(o.T, func() error {
		pods = list[pod](o, "pods")
		got := map[string]int{}
		for _, p := range pods {
			got[p.workload()]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the Pods are %v, want %v\n%s", got, want, o.run("kubectl -n lockstock get events"))
		}
		return nil
	})
	if refusals := o.run("kubectl -n lockstock get events --field-selector reason=FailedCreate -o name"); refusals != "" {
		o.Errorf("Pods were refused: %s", refusals)
	}

	want = maps.Clone(want)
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

func list[T any](o *operator, kind string) []T {
	o.Helper()
	var all struct{ Items []T }
	must.OK(o.T, json.Unmarshal([]byte(o.run("kubectl -n lockstock get -o json "+kind)), &all))
	return all.Items
}

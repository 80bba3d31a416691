//go:build !short

package kubernetes

import (
	"fmt"
	"os/exec"
	"regexp"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// checkLoadJob follows the page, and runs the Job's Pod to its end.
func (n *node) checkLoadJob() {
	n.follow("A flash sale")
	var pods []pod
	must.Eventually(n.T, func() error {
		if pods = list[pod](n.operator, "pods -l job-name=load"); len(pods) != 1 {
			return fmt.Errorf("the Job has %d Pods\n%s", len(pods), n.run("kubectl -n lockstock get events"))
		}
		return nil
	})
	job, running := pods[0], n.addrs
	n = newNode(n.operator, n.pods) // with the Job's Secret and policies
	n.addrs = running
	if c := job.container(); c.Image != image || c.Command[0] != "inventory" {
		n.Errorf("the Job runs %q of the image %s", c.Command, c.Image)
	}
	if n.connects(job, endpoint{n.podsOf("lockd")[0], 7070}) {
		n.Error("the Job can reach lockd")
	}

	binary, err := cluster.InventoryBinary()
	must.OK(n.T, err)
	argv, env := n.command(job)
	cmd := exec.CommandContext(n.Context(), binary, argv[1:]...)
	cmd.Env = env
	report, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?s)Sold +1000 .*Refused +1000 .*Verdict +consistent`).Match(report) {
		n.Errorf("the Job ended with %v, and said:\n%s", err, report)
	}
}

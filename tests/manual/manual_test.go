//go:build !short

package manual

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// walkThrough returns the first shell block after a heading, and its comments,
// which are what it prints.
func walkThrough(t *testing.T, page, heading string) (script, output string) {
	t.Helper()
	text := must.Read(t, "../../docs/"+page)
	_, section, _ := strings.Cut(text, "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	script, _, _ = strings.Cut(block, "```")
	for line := range strings.Lines(script) {
		if printed, ok := strings.CutPrefix(line, "# "); ok {
			output += printed
		}
	}
	if output == "" {
		t.Fatalf("%s shows no output under %q", page, heading)
	}
	return script, output
}

func TestWalkThroughsPrintWhatTheyShow(t *testing.T) {
	c := cluster.ForTest(t)
	inventory, err := c.Inventory(t.Context(), 1)
	must.OK(t, err)
	lockd, err := c.Lockd(t.Context(), 1)
	must.OK(t, err)
	tools, err := cluster.ShellToolsPath()
	must.OK(t, err)
	addresses := strings.NewReplacer("localhost:8080", inventory[0].Addr, "localhost:7070", lockd[0].Addr)

	for page, heading := range map[string]string{
		"inventory.md": "Walk-through",
		"checkout.md":  "Walk-through", "coupons.md": "Walk-through", "appointments.md": "Walk-through", "locks.md": "The protocol in curl",
		"erasure.md": "Walk-through",
		"events.md":  "Reading it", "counts.md": "An example",
	} {
		t.Run(page, func(t *testing.T) {
			script, want := walkThrough(t, page, heading)
			shell := exec.CommandContext(t.Context(), "sh", "-eu", "-c", addresses.Replace(script))
			shell.Env = []string{"PATH=" + tools}
			must.Match(t, "what it printed, against the page", must.Exit(t, shell, 0), want)
		})
	}
}

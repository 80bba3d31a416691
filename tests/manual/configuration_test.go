package manual

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func TestEverySettingIsDocumented(t *testing.T) {
	var (
		command = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
		offered = regexp.MustCompile(`(?m)^      (--[a-z-]+)`)
		listed  = regexp.MustCompile(`(--[a-z-]+)`)
	)
	matches := func(pattern *regexp.Regexp, text []byte) map[string]bool {
		found := map[string]bool{}
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			found[string(match[1])] = true
		}
		return found
	}

	flags := map[string]bool{}
	for _, build := range []func() (string, error){cluster.InventoryBinary, cluster.LockdBinary} {
		binary := must.Get(build())
		help := func(args ...string) []byte {
			text, err := exec.CommandContext(t.Context(), binary, append(args, "--help")...).Output()
			must.OK(t, err)
			return text
		}
		for name := range matches(command, help()) {
			maps.Copy(flags, matches(offered, help(name)))
		}
	}
	page, err := os.ReadFile("../../docs/configuration.md")
	must.OK(t, err)
	documented := map[string]bool{}
	for _, cell := range regexp.MustCompile(`(?m)^\| [^|]+`).FindAll(page, -1) {
		maps.Copy(documented, matches(listed, cell))
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(flags)), slices.Sorted(maps.Keys(documented))); diff != "" || len(flags) == 0 {
		t.Errorf("the programs (-) and the page (+) differ:\n%s", diff)
	}
}

package cluster

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheRecipeForFailOverIsWhatThePairRuns(t *testing.T) {
	page, err := os.ReadFile("../../docs/reliability.md")
	must.OK(t, err)
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for fence, blocks := range map[string][]string{
		"ini": {strings.Join(slices.Concat(replicationSettings, semiSyncSettings), "\n")},
		"sql": {refuseWrites, promote, awaitNoReplica + "\n" + refuseWrites + "\n" + fmt.Sprintf(follow, "db-2", "3306", "repl", "secret"), awaitReplica},
	} {
		for _, block := range blocks {
			if block = "```" + fence + "\n" + block + "\n```"; !strings.Contains(words(string(page)), words(block)) {
				t.Errorf("the page lacks\n%s", block)
			}
		}
	}
}

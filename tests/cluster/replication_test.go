package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheRecipeForFailOverIsWhatThePairRuns(t *testing.T) {
	page := must.Read(t, "../../docs/reliability.md")
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for fence, blocks := range map[string][]string{
		"ini": {strings.Join(slices.Concat(replicationSettings, semiSyncSettings), "\n")},
		"sql": {refuseWrites, promote, awaitNoReplica + "\n" + refuseWrites + "\n" + fmt.Sprintf(follow, "db-2", "3306", "repl", "secret"), awaitReplica},
	} {
		for _, block := range blocks {
			if block = "```" + fence + "\n" + block + "\n```"; !strings.Contains(words(page), words(block)) {
				t.Errorf("the page lacks\n%s", block)
			}
		}
	}
}

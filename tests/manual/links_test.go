package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

var (
	link     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`) // with no scheme
	title    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	unlinked = regexp.MustCompile(`[^\pL\pN _-]`) // what an anchor leaves out of its heading
)

func TestLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	docs, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found the pages %q: %v", docs, err)
	}
	for _, page := range docs {
		if !strings.Contains(must.Read(t, "../../README.md"), "| [docs/"+filepath.Base(page)+"]") {
			t.Errorf("the README's table leaves out %s", page)
		}
	}

	for _, page := range append(docs, "../../README.md", "../../CONTRIBUTING.md") {
		for _, l := range link.FindAllStringSubmatch(must.Read(t, page), -1) {
			target, anchor := page, l[2]
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(title.FindAllStringSubmatch(must.Read(t, target), -1), isAnchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

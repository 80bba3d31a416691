package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`) // with no scheme
	title    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	unlinked = regexp.MustCompile(`[^\pL\pN _-]`) // what an anchor leaves out of its heading
)

func TestLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Error(err)
		}
		return string(text)
	}
	docs, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found the pages %q: %v", docs, err)
	}
	for _, page := range docs {
		if !strings.Contains(read("../../README.md"), "| [docs/"+filepath.Base(page)+"]") {
			t.Errorf("the README's table leaves out %s", page)
		}
	}

	for _, page := range append(docs, "../../README.md", "../../CONTRIBUTING.md") {
		for _, l := range link.FindAllStringSubmatch(read(page), -1) {
			target, anchor := page, l[2]
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(title.FindAllStringSubmatch(read(target), -1), isAnchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

//go:build !short

package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const module = "github.com/lockstock/lockstock"

// incompatible returns what apidiff says would break a program that imports pkg/, in
// going from one checkout to another.
func incompatible(t *testing.T, before, after string) string {
	apidiff, exports := must.Get(cluster.APIDiff()), filepath.Join(t.TempDir(), "exports")
	run(t, before, apidiff, "-m", "-w", exports, module+"/pkg")
	return run(t, after, apidiff, "-m", "-incompatible", exports, module+"/pkg")
}

func TestWhatPkgExportedStays(t *testing.T) {
	t.Parallel()
	must.Match(t, "incompatible changes", incompatible(t, must.Get(cluster.ReleasedSource()), "../.."), "")
}

func TestAChangedExportIsNoticed(t *testing.T) {
	t.Parallel()
	checkout := func(source string) string {
		dir := t.TempDir()
		must.OK(t, os.MkdirAll(filepath.Join(dir, "pkg", "lock"), 0o750))
		must.OK(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module "+module), 0o600))
		must.OK(t, os.WriteFile(filepath.Join(dir, "pkg", "lock", "lock.go"), []byte("package lock; "+source), 0o600))
		return dir
	}
	report := incompatible(t,
		checkout("func Gone() {}; func Changed(int) {}; type Driver interface{ Renew() }"),
		checkout("func Extra() {}; func Changed(int, ...int) {}; type Driver interface{ Renew(); Watch() }"))
	for name, breaks := range map[string]bool{"Gone": true, "Changed": true, "Watch": true, "Extra": false} {
		if strings.Contains(report, name) != breaks {
			t.Errorf("%s is misjudged in:\n%s", name, report)
		}
	}
}

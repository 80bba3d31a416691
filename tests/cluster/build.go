package cluster

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// noDWARF makes linking faster. Stack traces and race reports do not need DWARF.
const noDWARF = "-ldflags=-w"

// InventoryBinary builds the checkout's inventory, once, and returns its path.
// It has the race detector if this program has.
func InventoryBinary() (string, error) { return buildInventory() }

// FailpointsBinary is [InventoryBinary] with failpoints: see [Traps].
func FailpointsBinary() (string, error) { return buildFailpoints() }

// LockdBinary is [InventoryBinary] for lockd.
func LockdBinary() (string, error) { return buildLockd() }

var (
	buildInventory  = sync.OnceValues(func() (string, error) { return buildOurs("inventory") })
	buildFailpoints = sync.OnceValues(func() (string, error) { return buildOurs("inventory", "failpoints") })
	buildEventless  = sync.OnceValues(func() (string, error) { return buildOurs("inventory", "noevents") })
	buildLockd      = sync.OnceValues(func() (string, error) { return buildOurs("lockd") })

	// An etcd on PATH is not used: the packaged ones are years older than go.mod's.
	buildEtcd = sync.OnceValues(func() (string, error) { return build("etcd", "go.etcd.io/etcd/server/v3") })

	buildTextbook = sync.OnceValues(func() (string, error) { return build("textbook", "./tests/bench/textbook") })

	checkout = sync.OnceValues(func() (string, error) {
		gomod, err := output(exec.Command("go", "env", "GOMOD"))
		return filepath.Dir(gomod), err
	})
)

func buildOurs(name string, tags ...string) (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	// go test keeps a result until a file that the test looked at changes.
	look := func(path string, _ fs.DirEntry, err error) error {
		if path == filepath.Join(root, "lockd", "clients") {
			return fs.SkipDir // it has no Go, and another test may be rebuilding it
		}
		return err
	}
	for _, dir := range []string{name, "internal", "pkg"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), look); err != nil {
			return "", err
		}
	}
	binary, args := strings.Join(append([]string{name}, tags...), "-"), []string{"-tags=" + strings.Join(tags, ",")}
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		binary, args = binary+"-race", append(args, "-race")
	}
	return build(binary, append(args, "./"+name)...)
}

// build keeps its results in the checkout's bin/cluster, where test binaries
// share them: go build links again only what is out of date.
func build(name string, args ...string) (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "cluster", name)
	turn, err := takeTurn(binary)
	if err != nil {
		return "", err
	}
	defer turn.Close()

	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false", noDWARF, "-o", binary}, args...)...)
	cmd.Dir = root
	_, err = output(cmd)
	return binary, err
}

// takeTurn waits until no other program is making the file at a path, and keeps others
// out until the turn is closed.
func takeTurn(path string) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	turn := flock.New(path + ".lock")
	return turn, turn.Lock()
}

// output runs a command and returns its standard output. An error carries all
// that the command said.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s%s", cmd, err, stdout, stderr.String())
	}
	return strings.TrimSpace(string(stdout)), nil
}

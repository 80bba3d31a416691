//go:build !short

package clients

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
)

// A language is how to start a client's driver.
type language struct {
	name string
	argv []string
}

// Set by TestMain.
var (
	golang, java, node language
	javaCommand        []string // lacks only the main class

	redis    *cluster.Process
	standing *cluster.Process // a lockd that no test harms
)

func TestMain(m *testing.M) {
	// These tests wait for TTLs, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	cluster.Main(m, func(c *cluster.Cluster) error {
		dir, err := c.TempDir()
		if err != nil {
			return err
		}
		built := make(chan error)
		go func() { built <- build(dir) }()
		return errors.Join(start(c), <-built)
	})
}

func start(c *cluster.Cluster) error {
	nodes, err := c.Redis(context.Background(), 1)
	if err != nil {
		return err
	}
	redis = nodes[0]
	replicas, err := c.Lockd(context.Background(), 1, lockdFlags()...)
	if err != nil {
		return err
	}
	standing = replicas[0]
	driver, err := cluster.GoDriverBinary()
	golang = language{"go", []string{driver}}
	return err
}

func lockdFlags(more ...string) []string {
	return append([]string{"--lock-backend", "redis", "--lock-endpoints", redis.Addr, "--shutdown-delay", "0s"}, more...)
}

// build makes the two packages, and compiles the drivers against them as a user's program would be.
func build(dir string) error {
	gson, noGson := cluster.Gson()
	sqlite, noSQLite := cluster.SQLiteJDBC()
	root, noRoot := filepath.Abs("../..")
	if err := errors.Join(noGson, noSQLite, noRoot, cluster.UseClientTools()); err != nil {
		return err
	}
	if err := run(root, "make", "clients", "DIST="+dir); err != nil {
		return err
	}
	jars, _ := filepath.Glob(filepath.Join(dir, "*.jar")) // the patterns are valid
	tarballs, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))

	classpath := strings.Join(append(jars, gson, sqlite, dir), string(filepath.ListSeparator))
	// Without a parallelism, a machine with two cores would have no common pool to fill.
	javaCommand = []string{
		"java", "-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.util.concurrent.ForkJoinPool.common.parallelism=2", "-cp", classpath,
	}
	java = language{"java", append(slices.Clip(javaCommand), "Driver")}
	node = language{"node", []string{"node", filepath.Join(dir, "driver.mjs")}}

	tools := filepath.Join(root, "lockd/clients/node/node_modules")
	return errors.Join(
		run(root, "javac", "-J-XX:TieredStopAtLevel=1", "-cp", classpath, "-d", dir, "tests/clients/drivers/java/Driver.java", "lockd/clients/java/example/Shop.java"),
		os.CopyFS(dir, os.DirFS("drivers/node")),
		run(dir, append([]string{"npm", "install", "--offline", "--no-audit", "--prefix", dir}, tarballs...)...),
		run(dir, filepath.Join(tools, ".bin/tsc"), "--strict", "--skipLibCheck", "--module", "node16", "--target", "es2022", "--lib", "es2022",
			"--typeRoots", filepath.Join(tools, "@types"), "--types", "node", "driver.mts"),
	)
}

func run(dir string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return nil
}

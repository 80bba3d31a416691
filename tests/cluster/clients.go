package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// What it takes to build, lint and test lockd's Java and Node clients.
var (
	jdk = program{title: "JDK", binary: "javac", debian: []string{"default-jdk-headless"}, conda: "openjdk=17"}

	// Debian's is older than the client and its linter need.
	nodeJS = program{title: "Node", binary: "node", conda: "nodejs=20"}

	checkstyle = program{title: "Checkstyle", binary: "checkstyle", debian: []string{"checkstyle"}}

	gson       = jar{program{title: "Gson", debian: []string{"libgoogle-gson-java"}, env: "GSON_JAR"}, "gson.jar"}
	sqliteJDBC = jar{program{title: "JDBC", debian: []string{"libxerial-sqlite-jdbc-java"}, env: "SQLITE_JDBC_JAR"}, "sqlite-jdbc.jar"}
)

// A jar is a Java library.
type jar struct {
	program
	file string // as Debian names it
}

func (j jar) find() (string, error) {
	path := cmp.Or(os.Getenv(j.env), filepath.Join("/usr/share/java", j.file))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run `sudo apt-get install %s`, or set %s to the path of that jar", err, j.debian[0], j.env)
	}
	return filepath.Abs(path)
}

// InstallClientTools is the part of [Install] that the clients need. What is still
// missing afterwards is left for whoever needs it to report.
func InstallClientTools(progress io.Writer) {
	for _, p := range []program{jdk, nodeJS, checkstyle} {
		p.ensure(progress, p.find)
	}
	for _, j := range []jar{gson, sqliteJDBC} {
		j.ensure(progress, j.find)
	}
}

// UseClientTools adds the JDK and Node to this program's PATH.
func UseClientTools() error {
	javac, noJDK := jdk.find()
	node, noNode := nodeJS.find()
	if err := errors.Join(noJDK, noNode); err != nil {
		return err
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range []string{filepath.Dir(javac), filepath.Dir(node)} {
		if !slices.Contains(dirs, dir) { // or moving it up could hide another program, such as go
			dirs = slices.Insert(dirs, 0, dir)
		}
	}
	return os.Setenv("PATH", strings.Join(dirs, string(filepath.ListSeparator)))
}

// Gson returns the path of the Java client's one dependency.
func Gson() (string, error) { return gson.find() }

// SQLiteJDBC returns the path of the JDBC driver that the Java example uses.
func SQLiteJDBC() (string, error) { return sqliteJDBC.find() }

// GoDriverBinary is [InventoryBinary] for the program through which tests/clients drives the Go client.
func GoDriverBinary() (string, error) { return buildOurs("tests/clients/drivers/go") }

// Client returns a command that is no server, and is the caller's to start and wait for.
// Like a server, it cannot outlive the cluster.
func (c *Cluster) Client(ctx context.Context, argv ...string) *exec.Cmd {
	return (&Process{Dir: c.dir, group: c.reaper.Process.Pid}).command(ctx, argv...)
}

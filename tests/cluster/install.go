package cluster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Install gets each missing server that it can: from Debian when run as root,
// and otherwise with micromamba, into the user's cache directory. It builds etcd,
// and tells progress what it found. One SQL flavor is enough, and a missing
// Kubernetes, Helm, etcd 3.4, promtool or Chromium is left for their own tests to report.
func Install(progress io.Writer) error {
	for _, p := range append([]program{redisServer, nginxServer, mysqlServer, mariadbServer, javaRuntime, promtool, chromium, kubeAPIServer, helm, oldestEtcd}, shellTools...) {
		p.ensure(progress, p.find)
	}
	zooKeeperJars.ensure(progress, zooKeeperClasspath)
	galera.ensure(progress, galeraLibrary)
	tooOldEtcd.ensure(progress, tooOldEtcd.find)
	InstallClientTools(progress)

	_, noRedis := redisServer.find()
	_, noNginx := nginxServer.find()
	_, noSQL := Flavors()
	_, noJava := javaRuntime.find()
	_, noZooKeeper := zooKeeperClasspath()
	_, noTool := ShellToolsPath()
	if err := errors.Join(noRedis, noNginx, noSQL, noJava, noZooKeeper, noTool); err != nil {
		return err
	}
	etcd, err := buildEtcd()
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "%-10s %s\n", "etcd", etcd)
	return nil
}

// ensure installs the program unless find finds it, and tells progress where it is.
func (p program) ensure(progress io.Writer, find func() (string, error)) {
	if _, err := find(); err != nil {
		if err := p.install(progress); err != nil {
			fmt.Fprintln(progress, err) // Install fails on what is needed and still missing
		}
	}
	path, err := find()
	if err != nil {
		path = "not installed"
	}
	fmt.Fprintf(progress, "%-10s %s\n", p.title, path)
}

// install does nothing where no installer has the program.
func (p program) install(progress io.Writer) error {
	switch {
	case p.debian != nil && os.Geteuid() == 0 && onPath("apt-get"):
		fmt.Fprintf(progress, "Installing %s with apt-get\n", p.title)
		if err := aptUpdate(); err != nil {
			return err
		}
		return apt(append([]string{"install", "--yes", "--no-install-recommends", "--no-remove"}, p.debian...)...)
	case p.conda != "" && onPath("micromamba"):
		fmt.Fprintf(progress, "Installing %s with micromamba\n", p.title)
		prefix, err := p.condaPrefix()
		if err != nil {
			return err
		}
		create := []string{"create", "--yes", "--prefix", prefix, "--channel", "conda-forge"}
		_, err = output(exec.Command("micromamba", append(create, strings.Fields(p.conda)...)...))
		return err
	default:
		return nil
	}
}

var aptUpdate = sync.OnceValue(func() error { return apt("update") })

func apt(args ...string) error {
	// make can run two installers at once, and apt would refuse the second.
	turn, err := takeTurn(filepath.Join(os.TempDir(), "lockstock-apt"))
	if err != nil {
		return err
	}
	defer turn.Close()

	cmd := exec.Command("apt-get", args...)
	// Offline, systemctl starts none of the packages' services.
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive", "SYSTEMD_OFFLINE=1")
	_, err = output(cmd)
	return err
}

func onPath(binary string) bool {
	_, err := exec.LookPath(binary)
	return err == nil
}

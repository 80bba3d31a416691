package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A program is a server or a tool that comes from outside the Go module.
type program struct {
	title   string
	binary  string
	version string   // if set, what `binary --version` must contain
	debian  []string // Debian's packages, if it has any
	conda   string   // conda-forge's packages, if it has any, with spaces between
	env     string   // if set, a variable that can give the path of another version
	cached  string   // its directory in the cache, unless that is named after the binary
}

// Variables of the environment that make the tests use the server at a path of one's choice.
const (
	RedisVariable = "LOCKSTOCK_TEST_REDIS"
	MySQLVariable = "LOCKSTOCK_TEST_MYSQL"
)

var (
	redisServer = program{title: "Redis", binary: "redis-server", debian: []string{"redis-server"}, conda: "redis-server", env: RedisVariable}
	nginxServer = program{title: "nginx", binary: "nginx", debian: []string{"nginx"}, conda: "nginx"}

	// MariaDB installs a mysqld too. Its -core packages bring no system service.
	mysqlServer   = program{title: "MySQL 8.4", binary: "mysqld", version: "Ver 8.4.", conda: "mysql-server=8.4", env: MySQLVariable}
	mariadbServer = program{title: "MariaDB", binary: "mariadbd", debian: []string{"mariadb-server-core", "mariadb-client-core"}}

	javaRuntime = program{title: "Java", binary: "java", debian: []string{"default-jre-headless"}, conda: "openjdk"}

	// It has no binary: see zooKeeperClasspath. The system service is in another
	// package, zookeeperd.
	zooKeeperJars = program{title: "ZooKeeper", debian: []string{"zookeeper"}}

	// As in a release's archive, kube-controller-manager and kubectl must be beside it.
	kubeAPIServer = program{title: "Kubernetes", binary: "kube-apiserver", conda: "kubernetes-server=1.34 kubernetes-client=1.34"}

	helm = program{title: "Helm", binary: "helm", conda: "kubernetes-helm=4"}

	// conda-forge's prometheus has only the server.
	promtool = program{title: "promtool", binary: "promtool", debian: []string{"prometheus"}}

	// conda-forge has none.
	chromium = program{title: "Chromium", binary: "chromium", debian: []string{"chromium"}}

	// The walk-throughs in docs/ use these.
	shellTools = []program{
		{title: "curl", binary: "curl", debian: []string{"curl"}, conda: "curl"},
		{title: "jq", binary: "jq", debian: []string{"jq"}, conda: "jq"},
	}
)

// Promtool returns the path of Prometheus's checker of rules.
func Promtool() (string, error) { return promtool.find() }

// Helm returns the path of the installer of charts.
func Helm() (string, error) { return helm.find() }

// Chromium returns the path of the browser that the console is tested in.
func Chromium() (string, error) { return chromium.find() }

// FromConda returns the path of a binary in one version of a package of conda-forge,
// such as "6.2" of "redis-server". It installs that if it is missing.
func FromConda(pkg, version, binary string, progress io.Writer) (string, error) {
	p := program{title: pkg + " " + version, binary: binary, conda: pkg + "=" + version, cached: pkg + "-" + version}
	prefix, err := p.condaPrefix()
	if err != nil {
		return "", err
	}
	path := filepath.Join(prefix, "bin", binary)
	if onPath(path) {
		return path, nil
	}
	if !onPath("micromamba") {
		return "", fmt.Errorf("%s comes from conda-forge: install micromamba", p.title)
	}
	return path, p.install(progress)
}

// ShellToolsPath returns a PATH that has curl and jq.
func ShellToolsPath() (string, error) {
	dirs := []string{os.Getenv("PATH")}
	for _, tool := range shellTools {
		found, err := tool.find()
		if err != nil {
			return "", err
		}
		dirs = append(dirs, filepath.Dir(found))
	}
	return strings.Join(dirs, string(filepath.ListSeparator)), nil
}

// zooKeeperClasspath finds the release unpacked at $ZOOKEEPER_HOME, or else Debian's.
func zooKeeperClasspath() (string, error) {
	if home := os.Getenv("ZOOKEEPER_HOME"); home != "" {
		lib, err := filepath.Abs(filepath.Join(home, "lib"))
		if err == nil {
			_, err = os.Stat(lib)
		}
		if err != nil {
			return "", fmt.Errorf("ZOOKEEPER_HOME is not an unpacked binary release: %w", err)
		}
		return filepath.Join(lib, "*"), nil
	}
	const jar = "/usr/share/java/zookeeper.jar"
	if _, err := os.Stat(jar); err != nil {
		return "", errors.New("ZooKeeper is not installed: run `sudo apt-get install zookeeper`, " +
			"or unpack a binary release (apache-zookeeper-3.8.x-bin.tar.gz) and set ZOOKEEPER_HOME to its directory")
	}
	return "/usr/share/java/slf4j-simple.jar:" + jar, nil
}

// find looks on PATH, then where Debian puts servers, which is not on an
// ordinary user's PATH, then where [Install] puts conda-forge's.
func (p program) find() (string, error) {
	if chosen := os.Getenv(p.env); chosen != "" {
		return chosen, nil
	}
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin")
	if prefix, err := p.condaPrefix(); err == nil {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, p.binary)); err == nil && p.accepts(path) {
			return path, nil
		}
	}
	return "", p.missing()
}

func (p program) accepts(path string) bool {
	if p.version == "" {
		return true
	}
	version, err := output(exec.Command(path, "--version"))
	return err == nil && strings.Contains(version, p.version)
}

func (p program) condaPrefix() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "lockstock", cmp.Or(p.cached, p.binary)), err
}

func (p program) missing() error {
	ways := []string{"put its " + p.binary + " on PATH"}
	if p.debian != nil {
		ways = append(ways, "run `sudo apt-get install "+strings.Join(p.debian, " ")+"`")
	}
	if p.conda != "" {
		ways = append(ways, "install micromamba and run `make test`, which takes "+p.conda+" from conda-forge")
	}
	return fmt.Errorf("%s is not installed: %s", p.title, strings.Join(ways, ", or "))
}

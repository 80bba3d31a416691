//go:build dist

package packages

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

const (
	checkout = "../.."
	owner    = "github.com/lockstock"
	module   = owner + "/lockstock"
	version  = "v0.0.1-test"
)

func TestUnpackedArchiveWorks(t *testing.T) {
	dist, platform := t.TempDir(), runtime.GOOS+"_"+runtime.GOARCH
	shell{t: t, dir: checkout}.run("make", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+platform)

	name, user := "lockstock_"+version+"_"+platform, shell{t: t, dir: dist}
	user.expect(name+".tar.gz: OK", "shasum", "-a", "256", "-c", "SHA256SUMS")
	user.run("tar", "-xzf", name+".tar.gz")
	user.expect("MIT License", "cat", name+"/LICENSE")
	programsWork(t, filepath.Join(dist, name))
}

func TestPublishedModule(t *testing.T) {
	env := publish(t)

	t.Run("can be installed", func(t *testing.T) {
		bin := t.TempDir()
		shell{t, t.TempDir(), append(env, "GOBIN="+bin)}.run("go", "install", module+"/inventory@"+version, module+"/lockd@"+version)
		programsWork(t, bin)
	})
	t.Run("can be imported to take a lock", func(t *testing.T) {
		user := shell{t, t.TempDir(), env}
		must.OK(t, os.CopyFS(user.dir, os.DirFS("testdata")))
		user.run("go", "mod", "init", "example.com/report")
		user.run("go", "get", module+"/pkg/lock/filelock@"+version)
		user.expect("held by ann", "go", "run", ".")
	})
}

// publish tags the checkout's last commit in a repository of its own. It returns the
// environment in which go fetches the module from there, and its dependencies from
// the user's module cache, which never sees the tag.
func publish(t *testing.T) (env []string) {
	repository, author := t.TempDir(), shell{t: t, dir: checkout}
	author.run("git", "clone", "--bare", ".", repository)
	author.run("git", "-C", repository, "update-ref", "refs/tags/"+version, "HEAD")
	author.run("go", "mod", "graph")                            // so that the cache has every go.mod,
	author.run("go", "list", "-deps", "./inventory", "./lockd") // and every package
	cache := strings.TrimSpace(author.run("go", "env", "GOMODCACHE"))
	return []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE=" + owner,
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + cache + "/cache/download", "GOSUMDB=off",
		"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", // which reuses what make dist compiled
	}
}

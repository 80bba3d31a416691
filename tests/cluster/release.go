package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Release is the commit whose programs, formats and promises users already depend on.
const Release = "d2c9585"

// releaseDir is in the cache.
const releaseDir = "release-" + Release + "/"

// ReleasedSource returns a directory that holds the files of [Release]. They come from
// git history, and are kept in the user's cache directory, since they never change.
func ReleasedSource() (string, error) { return keep(releaseDir+"source", unpack) }

// ReleasedInventoryBinary builds the inventory of [Release], once, and returns its path.
// It has failpoints, which do nothing until [Traps] are set.
func ReleasedInventoryBinary() (string, error) { return buildReleasedInventory() }

// ReleasedLockdBinary is [ReleasedInventoryBinary] for lockd.
func ReleasedLockdBinary() (string, error) { return buildReleasedLockd() }

// APIDiff returns the path of the tool that compares two versions of Go packages.
func APIDiff() (string, error) {
	return installTool("golang.org/x/exp/cmd/apidiff", "v0.0.0-20261109185158-a52e3aef5920")
}

// OASDiff returns the path of the tool that compares two OpenAPI documents.
func OASDiff() (string, error) { return installTool("github.com/oasdiff/oasdiff", "v1.39.0") }

// installTool builds a tool outside the module, so that what the tool requires never
// raises a version in the programs, or for those who import pkg.
func installTool(pkg, version string) (string, error) {
	name := filepath.Base(pkg)
	dir, err := keep(name+"-"+version, func(dir string) error {
		install := exec.Command("go", "install", noDWARF, pkg+"@"+version)
		install.Env = append(os.Environ(), "GOBIN="+dir)
		_, err := output(install)
		return err
	})
	return filepath.Join(dir, name), err
}

var (
	buildReleasedInventory = sync.OnceValues(func() (string, error) { return buildReleased("inventory") })
	buildReleasedLockd     = sync.OnceValues(func() (string, error) { return buildReleased("lockd") })
)

func unpack(dir string) error {
	root, err := checkout()
	if err != nil {
		return err
	}
	archive := dir + ".tar"
	defer os.Remove(archive)
	if _, err := output(exec.Command("git", "-C", root, "archive", "--output", archive, Release)); err != nil {
		return fmt.Errorf("%s is built from git history; in a shallow clone, run `git fetch --unshallow`: %w", Release, err)
	}
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	_, err = output(exec.Command("tar", "-xf", archive, "-C", dir))
	return err
}

func buildReleased(name string) (string, error) {
	source, err := ReleasedSource()
	if err != nil {
		return "", err
	}
	return keep(releaseDir+name, func(binary string) error {
		_, err := output(exec.Command("go", "-C", source, "build", "-buildvcs=false", noDWARF, "-tags=failpoints", "-o", binary, "./"+name))
		return err
	})
}

// keep returns the path of a file or directory in the cache, and first has create
// make it if it is missing. What an interrupted run left half made is never taken for it.
func keep(name string, create func(path string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "lockstock", name)
	turn, err := takeTurn(path)
	if err != nil {
		return "", err
	}
	defer turn.Close()

	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	draft := path + ".draft"
	if err := os.RemoveAll(draft); err != nil {
		return "", err
	}
	if err := create(draft); err != nil {
		return "", err
	}
	return path, os.Rename(draft, path)
}

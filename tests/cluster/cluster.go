// Package cluster runs real servers, and Lockstock's own programs, as processes
// on loopback, for tests and the demo.
//
//	c := cluster.ForTest(t)
//	nodes, err := c.Redis(t.Context(), 3)
//	nodes[0].Kill()
//
// No process outlives the program that started it, however that program ends.
// The context that starts a process bounds only its start.
package cluster

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// A Cluster owns processes, their ports and their files. It is safe for
// concurrent use.
type Cluster struct {
	dir      string
	reaper   *exec.Cmd // leads the process group that all the processes join
	lifeline io.Closer // the reaper's standard input

	mu        sync.Mutex
	processes []*Process
	ports     []io.Closer
}

// reap waits for the end of its input, which the kernel brings about even when
// this program is killed. It ignores the SIGHUP that an orphaned process group
// gets if one of its members is frozen.
const reap = `trap '' HUP; read -r _; rm -rf "$0"; kill -KILL 0`

// New returns an empty cluster, which the caller must close.
func New() (*Cluster, error) {
	if err := shareFileLimit(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "lockstock-")
	if err != nil {
		return nil, err
	}
	reaper := exec.Command("/bin/sh", "-c", reap, dir)
	reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := reaper.StdinPipe()
	if err == nil {
		err = reaper.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the reaper: %w", err), os.Remove(dir))
	}
	return &Cluster{dir: dir, reaper: reaper, lifeline: lifeline}, nil
}

// shareFileLimit lets servers open as many files as this program may. Go raises
// its own limit at start, and hands children the old one unless it is set again.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}

// ForTest returns a cluster that is closed when the test ends. A process that
// crashed fails the test, and a failed test shows the end of every log.
func ForTest(tb testing.TB) *Cluster {
	tb.Helper()
	c, err := New()
	must.OK(tb, err)
	tb.Cleanup(func() {
		if tb.Failed() {
			for _, p := range c.Processes() {
				tb.Log(p.logTail())
			}
		}
		must.OK(tb, c.Close())
	})
	return c
}

// Main is for a TestMain whose tests share servers. It runs the tests once start has
// succeeded, and then closes the cluster. A process that crashed fails the run.
func Main(m *testing.M, start func(*Cluster) error) {
	c, err := New()
	if err != nil {
		log.Fatal(err)
	}
	if err = start(c); err == nil {
		m.Run()
	}
	if err := errors.Join(err, c.Close()); err != nil {
		log.Fatal(err)
	}
}

// Close kills every process and removes their files. It reports those that
// crashed, as a program does when the race detector finds a race.
func (c *Cluster) Close() error {
	var errs []error
	for _, p := range c.Processes() {
		p.Kill()
		errs = append(errs, p.crash())
	}
	errs = append(errs, c.lifeline.Close())
	_ = c.reaper.Wait() // it ends by killing itself

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, port := range c.ports {
		errs = append(errs, port.Close())
	}
	return errors.Join(errs...)
}

// TempDir returns a new directory that is removed with the cluster.
func (c *Cluster) TempDir() (string, error) {
	return os.MkdirTemp(c.dir, "")
}

// Processes returns every process, running or not.
func (c *Cluster) Processes() Group {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.processes
}

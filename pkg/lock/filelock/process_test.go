//go:build unix

package filelock_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
	"github.com/lockstock/lockstock/tests/must"
)

const increments = 100

// roles are what the test binary does when a test starts it as another process.
var roles = map[string]func(locker *lock.Locker, dir string) error{
	"hold": func(locker *lock.Locker, _ string) error {
		// Far fewer descriptors than names.
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 32, Max: 32}); err != nil {
			return err
		}
		names := []string{"a"}
		for i := range lock.MaxNames - 1 {
			names = append(names, fmt.Sprint(i))
		}
		if _, err := locker.Acquire(context.Background(), names...); err != nil {
			return err
		}
		fmt.Println("holding")
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	},
	"increment": func(locker *lock.Locker, dir string) (err error) {
		for i := 0; i < increments && err == nil; i++ {
			err = increment(locker, filepath.Join(dir, "total"))
		}
		return err
	},
}

func increment(locker *lock.Locker, path string) error {
	lease, err := locker.Acquire(context.Background(), "a")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var total int
	var last lock.Fence
	if _, err := fmt.Sscan(string(text), &total, &last); err != nil {
		return err
	}
	if lease.Fence() <= last {
		return fmt.Errorf("fence %d follows %d", lease.Fence(), last)
	}
	err = os.WriteFile(path, fmt.Append(nil, total+1, lease.Fence()), 0o600)
	return errors.Join(err, lease.Release(context.Background()))
}

func TestMain(m *testing.M) {
	role, dir := roles[os.Getenv("FILELOCK_TEST_ROLE")], os.Getenv("FILELOCK_TEST_DIR")
	if role == nil {
		os.Exit(m.Run())
	}
	d, err := filelock.New(dir)
	if err == nil {
		err = role(lock.New(d, lock.Options{TTL: lock.MaxTTL}), dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func command(t *testing.T, role, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "FILELOCK_TEST_ROLE="+role, "FILELOCK_TEST_DIR="+dir)
	cmd.Stderr = os.Stderr
	return cmd
}

// startHolder returns a process that holds "a" and 999 other names.
func startHolder(t *testing.T, dir string) *os.Process {
	t.Helper()
	cmd := command(t, "hold", dir)
	_, err := cmd.StdinPipe() // it holds for as long as this is open
	must.OK(t, err)
	out, err := cmd.StdoutPipe()
	must.OK(t, err)
	must.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it ends by being killed
	_, err = bufio.NewReader(out).ReadString('\n')
	must.OK(t, err)
	return cmd.Process
}

// wantTurnAfter checks that a waiter for "a" gets it after event, and not before.
func wantTurnAfter(t *testing.T, dir string, event func() error) {
	t.Helper()
	locker := open(t, dir)
	turn := make(chan error, 1)
	go func() {
		_, err := locker.AcquireRequest(t.Context(), lock.Request{Names: []string{"a"}, Wait: 15 * time.Second})
		turn <- err
	}()
	for waiting := false; !waiting; {
		select {
		case err := <-turn:
			t.Fatalf("the wait ended early, with %v", err)
		case <-time.After(time.Millisecond):
		}
		locks, err := locker.List(t.Context(), "a")
		must.OK(t, err)
		waiting = len(locks) == 1 && len(locks[0].Waiters) == 1
	}
	must.OK(t, event())
	must.OK(t, <-turn)
}

func TestProcessesLoseNoUpdate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	total := filepath.Join(dir, "total")
	must.OK(t, os.WriteFile(total, []byte("0 0"), 0o600))
	var workers []*exec.Cmd
	for range 4 {
		cmd := command(t, "increment", dir)
		must.OK(t, cmd.Start())
		workers = append(workers, cmd)
	}
	for _, cmd := range workers {
		must.OK(t, cmd.Wait())
	}
	text := must.Read(t, total)
	must.Equal(t, "the total", strings.Fields(text)[0], fmt.Sprint(len(workers)*increments))
}

func TestKilledHolderWakesItsWaiterWithoutATTL(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wantTurnAfter(t, dir, startHolder(t, dir).Kill)
}

func TestKilledHolderIsNotInTheWayOfATry(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	holder, locker := startHolder(t, dir), open(t, dir)
	_, err := locker.TryAcquire(t.Context(), "a")
	must.Is(t, err, lock.ErrHeld)
	must.OK(t, holder.Kill())
	_, err = holder.Wait()
	must.OK(t, err)
	nextFence(t, locker)
}

func TestFrozenHolderCanBeReleasedByForce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must.OK(t, startHolder(t, dir).Signal(syscall.SIGSTOP))
	wantTurnAfter(t, dir, func() error { return open(t, dir).ForceRelease(t.Context(), "a") })
}

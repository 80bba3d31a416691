package filelock_test

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/must"
)

func store(root string) locktest.Store {
	dir := func(namespace string) string { return filepath.Join(root, url.PathEscape(namespace)) }
	return locktest.Store{
		Open: func(namespace string, _ []string) (lock.Driver, error) { return filelock.New(dir(namespace)) },
		Size: func(namespace string) (int, error) {
			files, err := os.ReadDir(dir(namespace))
			return len(files) - 1, err // less the counter
		},
		Cannot: locktest.FilelockCannot,
	}
}

func TestConformance(t *testing.T) { locktest.Run(t, store(t.TempDir())) }

func BenchmarkAcquireRelease(b *testing.B) { locktest.Benchmark(b, store(b.TempDir())) }

func open(t *testing.T, dir string) *lock.Locker {
	t.Helper()
	d, err := filelock.New(dir)
	must.OK(t, err)
	locker := lock.New(d, lock.Options{})
	t.Cleanup(func() { must.OK(t, locker.Close()) })
	return locker
}

func nextFence(t *testing.T, locker *lock.Locker) lock.Fence {
	t.Helper()
	lease, err := locker.TryAcquire(t.Context(), "a")
	must.OK(t, err)
	must.OK(t, lease.Release(t.Context()))
	return lease.Fence()
}

func TestFencesRiseAfterAPowerCutLosesUnsyncedWrites(t *testing.T) {
	dir := t.TempDir()
	counter := filepath.Join(dir, "counter")
	locker := open(t, dir)
	synced, err := os.ReadFile(counter)
	must.OK(t, err)
	before := nextFence(t, locker)

	must.OK(t, os.WriteFile(counter, synced, 0o600))
	if after := nextFence(t, open(t, dir)); after <= before {
		t.Errorf("fence %d follows %d", after, before)
	}
}

func TestHalfWrittenTicketOfADeadProcessBlocksNobody(t *testing.T) {
	dir := t.TempDir()
	torn := filepath.Join(dir, "0000000000000001.ticket")
	must.OK(t, os.WriteFile(torn, []byte("20"), 0o600))
	nextFence(t, open(t, dir))
	if _, err := os.Stat(torn); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the ticket was not removed: %v", err)
	}
}

func TestUnusableDirectoryIsNamed(t *testing.T) {
	dir := t.TempDir()
	counter := filepath.Join(dir, "counter")
	must.OK(t, os.WriteFile(counter, []byte("junk"), 0o600))
	for path, want := range map[string]string{"": "no directory", counter: "not a directory", dir: "counter is damaged"} {
		if _, err := filelock.New(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%q): got %v, want %q", path, err, want)
		}
	}
}

func TestStuckCounterMakesTheStoreUnavailable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	locker := open(t, dir)
	counter := flock.New(filepath.Join(dir, "counter"))
	must.OK(t, counter.Lock())
	if _, err := locker.Acquire(t.Context(), "a"); !errors.Is(err, lock.ErrUnavailable) {
		t.Errorf("got %v, want ErrUnavailable", err)
	}
	must.OK(t, counter.Unlock())
	nextFence(t, locker)
}

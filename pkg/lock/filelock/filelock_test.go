package filelock_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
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
	return must.CloseLater(t, locker)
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
	synced := must.Read(t, counter)
	before := nextFence(t, locker)

	must.OK(t, os.WriteFile(counter, []byte(synced), 0o600))
	if after := nextFence(t, open(t, dir)); after <= before {
		t.Errorf("fence %d follows %d", after, before)
	}
}

func TestHalfWrittenTicketOfADeadProcessBlocksNobody(t *testing.T) {
	dir := t.TempDir()
	torn := filepath.Join(dir, "0000000000000001.ticket")
	must.OK(t, os.WriteFile(torn, []byte("20"), 0o600))
	nextFence(t, open(t, dir))
	_, err := os.Stat(torn)
	must.Is(t, err, os.ErrNotExist)
}

func TestUnusableDirectoryIsNamed(t *testing.T) {
	dir := t.TempDir()
	counter := filepath.Join(dir, "counter")
	must.OK(t, os.WriteFile(counter, []byte("junk"), 0o600))
	for path, want := range map[string]string{"": "no directory", counter: "not a directory", dir: "counter is damaged"} {
		_, err := filelock.New(path)
		must.Fail(t, fmt.Sprintf("New(%q)", path), err, want)
	}
}

func TestStuckCounterMakesTheStoreUnavailable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	locker := open(t, dir)
	counter := flock.New(filepath.Join(dir, "counter"))
	must.OK(t, counter.Lock())
	_, err := locker.Acquire(t.Context(), "a")
	must.Is(t, err, lock.ErrUnavailable)
	must.OK(t, counter.Unlock())
	nextFence(t, locker)
}

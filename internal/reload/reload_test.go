package reload

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

// A rig watches one file on a fake clock. Any text is good but none.
type rig struct {
	*testing.T
	Watcher
	signals chan os.Signal

	mu     sync.Mutex
	loaded []string
	log    strings.Builder
}

func watch(t *testing.T, path string) *rig {
	r := &rig{T: t, signals: make(chan os.Signal)}
	must.OK(t, r.Add("keys", func(read func(string) ([]byte, error)) error {
		text, err := read(path)
		if err != nil || len(text) == 0 {
			return errors.Join(err, errors.New("no text"))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.loaded = append(r.loaded, string(text))
		return nil
	}))
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go r.Watcher.Run(ctx, r.signals, slog.New(slog.NewTextHandler(r, nil)))
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

// after lets time pass, and then wants all the texts that were ever loaded.
func (r *rig) after(d time.Duration, want ...string) {
	r.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.loaded, want) {
		r.Fatalf("loaded %q, want %q", r.loaded, want)
	}
}

func (r *rig) wantFailures(now, logged int) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Failing() != now || strings.Count(r.log.String(), "a reload failed") != logged {
		r.Fatalf("%d are failing, want %d, and want %d failures in:\n%s", r.Failing(), now, logged, &r.log)
	}
}

func write(t *testing.T, path, text string) string {
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestEveryWayOfReplacingAFileIsSeen(t *testing.T) {
	for name, put := range map[string]func(t *testing.T, dir, text string){
		"in place, with the same size and time": func(t *testing.T, dir, text string) {
			must.OK(t, os.Chtimes(write(t, dir+"/keys", text), time.Unix(1, 0), time.Unix(1, 0)))
		},
		"an editor's rename": func(t *testing.T, dir, text string) {
			must.OK(t, os.Rename(write(t, dir+"/keys~", text), dir+"/keys"))
		},
		"a Secret's swap of links": func(t *testing.T, dir, text string) {
			version, err := os.MkdirTemp(dir, "..") //nolint:usetesting // It must be in dir.
			must.OK(t, err)
			write(t, version+"/keys", text)
			old, first := os.Readlink(dir + "/..data")
			must.OK(t, errors.Join(os.Symlink(version, dir+"/..data_tmp"), os.Rename(dir+"/..data_tmp", dir+"/..data"), os.RemoveAll(old)))
			if first != nil {
				must.OK(t, os.Symlink("..data/keys", dir+"/keys"))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				put(t, dir, "one")
				r := watch(t, dir+"/keys")
				r.after(time.Minute, "one")
				put(t, dir, "two")
				r.after(2*period, "one", "two")
				put(t, dir, "six")
				r.after(time.Minute, "one", "two", "six")
				r.wantFailures(0, 0)
			})
		})
	}
}

func TestAFileIsLeftAloneWhileItIsBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const line = "prefix=jobs/"
		path := write(t, filepath.Join(t.TempDir(), "keys"), "old")
		r := watch(t, path)
		for n := range len(line) + 1 {
			write(t, path, line[:n])
			r.after(period, "old")
		}
		r.after(period, "old", line)
		r.wantFailures(0, 0)
	})
}

func TestABadFileIsReportedOnceAndCountsUntilItIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		block := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("whole")}))
		path := write(t, filepath.Join(t.TempDir(), "ca"), block)
		r := watch(t, path)
		for i, spoil := range []func(){
			func() { write(t, path, "") },
			func() { must.OK(t, os.Remove(path)) },
			func() { write(t, path, block+block[:len(block)-10]) },
		} {
			spoil()
			r.after(time.Minute, block)
			r.wantFailures(1, i+1)
		}
		write(t, path, block)
		r.after(2*period, block, block)
		r.wantFailures(0, 3)
	})
}

func TestASignalLoadsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "keys"), "one")
		r := watch(t, path)
		write(t, path, "two")
		r.signals <- syscall.SIGHUP
		r.after(0, "one", "two")
		r.after(time.Minute, "one", "two")
	})
}

func TestAPipeKeepsWhatItGave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, in, err := os.Pipe()
		must.OK(t, err)
		defer out.Close()
		_, err = in.WriteString("one")
		must.OK(t, errors.Join(err, in.Close()))
		r := watch(t, fmt.Sprintf("/dev/fd/%d", out.Fd()))
		r.after(time.Minute, "one")
		r.signals <- syscall.SIGHUP
		r.after(0, "one", "one")
		r.wantFailures(0, 0)
	})
}

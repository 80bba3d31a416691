package filelock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/once"
)

const runSuffix = ".run"

// AcquireOnce implements [lock.OnceAcquirer], by the host's wall clock.
func (d *Driver) AcquireOnce(ctx context.Context, req lock.Request) (lock.Grant, error) {
	return once.Acquire(ctx, d, runs{d}, req)
}

// runs has a file for each name's last run. It is removed by the first run, of any
// name, that begins after its period.
type runs struct{ driver *Driver }

func (r runs) path(name string) string {
	return filepath.Join(r.driver.dir, fmt.Sprintf("%x%s", sha256.Sum256([]byte(name)), runSuffix))
}

func (r runs) Last(ctx context.Context, name string) (last once.Run, err error) {
	err = r.driver.call(ctx, func(context.Context) (err error) {
		last, err = readRun(r.path(name))
		return err
	})
	return last, err
}

func readRun(path string) (once.Run, error) {
	text, err := os.ReadFile(path) //nolint:gosec // The name is a hash.
	if errors.Is(err, os.ErrNotExist) {
		return once.Run{}, nil
	} else if err != nil {
		return once.Run{}, err
	}
	run, err := once.Decode(text)
	if err != nil {
		return run, fmt.Errorf("%s is %w", path, err)
	}
	return run, nil
}

// Begin holds the counter, so that no record is replaced while it is being removed.
func (r runs) Begin(ctx context.Context, name, owner string, keep time.Duration) error {
	return r.driver.call(ctx, func(ctx context.Context) error {
		return withCounter(ctx, r.driver.dir, func(*counter) error {
			if err := r.prune(); err != nil {
				return err
			}
			record, err := once.Encode(owner, keep)
			if err != nil {
				return err
			}
			return replaceFile(r.path(name), record)
		})
	})
}

// prune leaves a record that it cannot read, so that only that name's runs fail.
func (r runs) prune() error {
	files, err := os.ReadDir(r.driver.dir)
	for _, file := range files {
		if path := filepath.Join(r.driver.dir, file.Name()); filepath.Ext(path) == runSuffix {
			if run, unread := readRun(path); unread == nil && run.Ago >= run.Keep {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	return err
}

// replaceFile leaves the old text or the new one, even after a power cut.
func replaceFile(path string, text []byte) error {
	dir := filepath.Dir(path)
	draft := filepath.Join(dir, "draft")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	if err := syncPath(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncPath(dir)
}

func syncPath(path string) error {
	file, err := os.Open(path) //nolint:gosec // It is the driver's own.
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

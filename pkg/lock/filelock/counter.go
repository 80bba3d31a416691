package filelock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/lockstock/lockstock/pkg/lock"
)

const (
	counterFile = "counter"

	// The counter is synced to disk once in every stride, and each new Driver
	// skips two. So fences rise even across a power cut, without an fsync each.
	stride = 1 << 16

	// The counter is held for a few system calls, and a blocking flock could not
	// be given up, so a process that finds it taken tries again this soon.
	counterRetry = 100 * time.Microsecond
)

var errCounterBusy = errors.New("the ticket counter stays locked: a process may be frozen")

// A counter is the open, locked file that numbers a directory's tickets.
type counter struct {
	file *os.File
	last lock.Fence
}

// withCounter runs do while no other process can take a number.
func withCounter(ctx context.Context, dir string, do func(*counter) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, lock.CallTimeout)
	defer cancel()
	mutex := flock.New(filepath.Join(dir, counterFile))
	if _, err := mutex.TryLockContext(ctx, counterRetry); err != nil {
		if ctx.Err() != nil {
			return errCounterBusy
		}
		return err
	}
	defer func() { err = errors.Join(err, mutex.Unlock()) }()

	file, err := os.OpenFile(mutex.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	c := &counter{file: file}
	if err := c.load(); err != nil {
		return err
	}
	return do(c)
}

func (c *counter) load() error {
	text, err := io.ReadAll(c.file)
	if err != nil {
		return err
	}
	if len(text) == 0 {
		// Starting from the clock keeps fences rising if the directory is emptied.
		return c.store(lock.Fence(time.Now().UnixMicro()))
	}
	last, err := strconv.ParseUint(string(text), 10, 53)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", c.file.Name(), err)
	}
	c.last = lock.Fence(last)
	return nil
}

func (c *counter) store(n lock.Fence) error {
	if _, err := c.file.WriteAt(fmt.Appendf(nil, "%016d", n), 0); err != nil {
		return err
	}
	crossed := n/stride != c.last/stride
	if c.last = n; crossed {
		return c.file.Sync()
	}
	return nil
}

func (c *counter) skipAhead() error { return c.store(c.last + 2*stride) }

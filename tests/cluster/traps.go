package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// A Step is a place in the inventory's write path, at which a batch holds its locks.
type Step string

// The steps.
const (
	Acquired      Step = "acquired"
	Loaded        Step = "loaded"
	InTransaction Step = "in-transaction" // all is sent but COMMIT
	Committed     Step = "committed"      // and not yet answered
)

// Steps lists the steps in order.
var Steps = []Step{Acquired, Loaded, InTransaction, Committed}

// Traps stop replicas that were built with failpoints.
type Traps struct {
	dir      string
	replicas Group
}

// TrappedInventory returns n replicas that were built with failpoints, and their
// traps. They are not yet running: see [Process.SetFlags] and [Group.Start].
func (c *Cluster) TrappedInventory(n int) (Group, *Traps, error) {
	dir, err := c.TempDir()
	if err != nil {
		return nil, nil, err
	}
	replicas, err := c.newService("inventory", FailpointsBinary, n, nil, "/readyz")
	for _, p := range replicas {
		p.env = []string{"LOCKSTOCK_FAILPOINTS=" + dir}
	}
	return replicas, &Traps{dir, replicas}, err
}

// Catch returns, frozen, the next replica to reach a step with a resource such as
// "product/42".
func (t *Traps) Catch(ctx context.Context, step Step, resource string) (*Process, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	trap := filepath.Join(t.dir, string(step)+"."+url.PathEscape(resource))
	if err := os.WriteFile(trap, nil, 0o600); err != nil {
		return nil, err
	}
	for {
		for _, p := range t.replicas {
			if sprung := os.Remove(fmt.Sprintf("%s.%d", trap, p.PID())) == nil; sprung {
				return p, p.awaitFrozen()
			}
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("no replica reached %q with %s: %w", step, resource, ctx.Err()), os.Remove(trap))
		}
	}
}

// awaitFrozen waits for a process that is about to stop itself. A SIGSTOP from here
// could come first, and the process would then stop again when it was thawed.
func (p *Process) awaitFrozen() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.current.Load()
	r.frozen.Store(true)
	return r.awaitFrozen()
}

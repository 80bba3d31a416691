package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// Owns reports whether owner is the label, "host:pid", of this process's leases.
func (p *Process) Owns(owner string) bool {
	return strings.HasSuffix(owner, ":"+strconv.Itoa(p.PID()))
}

// FreezeHolder catches one of the group holding a lock that they keep taking, and
// returns it frozen. A lock changes hands faster than one can look and then aim,
// so it freezes each process in turn and then looks.
func (g Group) FreezeHolder(ctx context.Context, locker *lock.Locker, name string) (*Process, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i := 0; ; i++ {
		p := g[i%len(g)]
		if err := p.Freeze(); err != nil {
			return nil, err
		}
		held, err := p.holds(ctx, locker, name)
		if held {
			time.Sleep(100 * time.Millisecond) // for a release that it had already sent
			held, err = p.holds(ctx, locker, name)
		}
		if held {
			return p, nil
		}
		if err := errors.Join(err, p.Thaw(), ctx.Err()); err != nil {
			return nil, fmt.Errorf("catch the holder of %s: %w", name, err)
		}
	}
}

func (p *Process) holds(ctx context.Context, locker *lock.Locker, name string) (bool, error) {
	locks, err := locker.List(ctx, name)
	return slices.ContainsFunc(locks, func(s lock.Status) bool {
		return s.Name == name && slices.ContainsFunc(s.Holders, func(h lock.Holder) bool { return p.Owns(h.Owner) })
	}), err
}

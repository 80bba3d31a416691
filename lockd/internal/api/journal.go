package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// journalBytes is about the most memory that a journal takes.
const journalBytes = 16 << 20

// A journal logs one line when a lease begins and one when it ends.
//
// A release names only the lease's id, and the store knows nothing of a lease that is
// lost. So a journal remembers the leases that its replica granted. It is not told of
// those that expire or end on another replica, and forgets the ones that it has not
// been asked about for longest.
type journal struct {
	logOf func(context.Context) *slog.Logger

	mu            sync.Mutex
	recent, older map[string]entry // by hash; older is dropped when recent is full
	recentBytes   int
}

// An entry is what is known of a lease, which may be only its hash.
type entry struct {
	hash    string // of its id: it ties the lease's lines together, and proves nothing
	names   []string
	holder  lock.Holder
	granted time.Time // zero unless this replica granted it
	ended   bool      // its last line has been logged
}

func (e entry) bytes() int {
	n := 256 + len(e.holder.Owner)
	for _, name := range e.names {
		n += 16 + len(name)
	}
	return n
}

func hashOf(id lock.LeaseID) string {
	sum := sha256.Sum256([]byte("journal " + id))
	return hex.EncodeToString(sum[:8])
}

func newJournal(logOf func(context.Context) *slog.Logger) *journal {
	return &journal{logOf: logOf, recent: map[string]entry{}}
}

func (j *journal) granted(ctx context.Context, req lock.Request, grant lock.Grant, waited time.Duration) {
	e := entry{hash: hashOf(grant.ID), names: req.Names, holder: lock.Holder{Owner: req.Owner, Fence: grant.Fence}, granted: time.Now()}
	j.mu.Lock()
	j.keep(e)
	j.mu.Unlock()
	j.logOf(ctx).LogAttrs(ctx, slog.LevelInfo, "lease granted", append(e.identity(), slog.Int64("waited_ms", waited.Milliseconds()))...)
}

// released is logged even after a loss, which a renewal that raced with it may have logged.
func (j *journal) released(ctx context.Context, e entry) {
	j.mu.Lock()
	j.forget(e.hash)
	j.mu.Unlock()
	j.ended(ctx, slog.LevelInfo, "lease released", e)
}

func (j *journal) lost(ctx context.Context, e entry) { j.ended(ctx, slog.LevelWarn, "lease lost", e) }

// ended logs a lease's end once, however often its holder asks again.
func (j *journal) ended(ctx context.Context, level slog.Level, how string, e entry) {
	j.mu.Lock()
	was, _ := j.forget(e.hash)
	j.keep(entry{hash: e.hash, ended: true})
	j.mu.Unlock()
	if !was.ended {
		j.logOf(ctx).LogAttrs(ctx, level, how, append(e.identity(), e.age()...)...)
	}
}

// forced logs a line for each holder, or one if there was none. The leases are kept in
// mind, for their holders have yet to learn of the loss.
func (j *journal) forced(ctx context.Context, name string, holders []lock.Holder) {
	const message = "released by force"
	log := j.logOf(ctx).With("name", name)
	if len(holders) == 0 {
		log.WarnContext(ctx, message)
	}
	known := j.grantsOf(name)
	for _, h := range holders {
		e, ok := known[h.Fence]
		if !ok {
			e = entry{names: []string{name}, holder: h}
		}
		log.LogAttrs(ctx, slog.LevelWarn, message, append(e.identity(), e.age()...)...)
	}
}

func (e entry) identity() (attrs []slog.Attr) {
	if e.names != nil {
		attrs = append(attrs, slog.Any("names", e.names), slog.String("owner", e.holder.Owner), slog.Int64("fence", int64(e.holder.Fence)))
	}
	if e.hash != "" {
		attrs = append(attrs, slog.String("lease_hash", e.hash))
	}
	return attrs
}

// age says how long a lease was held. The store knows only when it was asked for.
func (e entry) age() []slog.Attr {
	switch {
	case !e.granted.IsZero():
		return []slog.Attr{slog.Int64("held_ms", time.Since(e.granted).Milliseconds())}
	case !e.holder.Since.IsZero():
		return []slog.Attr{slog.Int64("waited_and_held_ms", time.Since(e.holder.Since).Milliseconds())}
	}
	return nil
}

// recall returns what is known of a lease, and makes it the last to be forgotten.
func (j *journal) recall(id lock.LeaseID) entry {
	hash := hashOf(id)
	j.mu.Lock()
	defer j.mu.Unlock()
	e, ok := j.forget(hash)
	if !ok {
		return entry{hash: hash}
	}
	j.keep(e)
	return e
}

// grantsOf returns the leases on a name that this replica remembers, by their fences.
func (j *journal) grantsOf(name string) map[lock.Fence]entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	found := map[lock.Fence]entry{}
	for _, entries := range []map[string]entry{j.recent, j.older} {
		for _, e := range entries {
			if slices.Contains(e.names, name) {
				found[e.holder.Fence] = e
			}
		}
	}
	return found
}

// The callers of keep and forget hold mu.

func (j *journal) keep(e entry) {
	if j.recentBytes += e.bytes(); j.recentBytes > journalBytes/2 {
		j.recent, j.older, j.recentBytes = map[string]entry{}, j.recent, e.bytes()
	}
	j.recent[e.hash] = e
}

func (j *journal) forget(hash string) (entry, bool) {
	if e, ok := j.recent[hash]; ok {
		j.recentBytes -= e.bytes()
		delete(j.recent, hash)
		return e, true
	}
	e, ok := j.older[hash]
	delete(j.older, hash)
	return e, ok
}

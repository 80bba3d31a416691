package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"
)

const (
	maxBeatInterval = 250 * time.Millisecond
	maxBeats        = 4096            // over a quarter of an hour's
	beatPatience    = 3 * time.Second // outlasts the wait for a row
)

var errNoBeatYet = errors.New("no heartbeat has been sent yet")

// heartbeats measure a replica's lag on this process's clock alone.
//
// A beat raises the number in the primary's probe row. A replica applies commits in order, so one
// that shows that number or a higher has all that was committed before the beat was sent. That
// includes the migrations, which come before the first. A replica that has stopped shows no new
// number, however idle the shop is. All who share the database share the row.
type heartbeats struct {
	mu      sync.Mutex
	sent    []heartbeat // in order of both fields
	reached time.Time   // of the latest that a replica has shown, or else the start
}

type heartbeat struct {
	number int64
	at     time.Time // just before it was sent
}

// send writes a beat on the primary, and returns its number.
func (h *heartbeats) send(ctx context.Context, primary *Store) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, beatPatience)
	defer cancel()
	beat := heartbeat{at: time.Now()}
	// The time keeps a primary that was restored from a backup from using its numbers again.
	result, err := primary.pinger.ExecContext(ctx, "UPDATE probe SET writes = LAST_INSERT_ID(GREATEST(writes + 1, "+mysqlNow+")) WHERE id = 1")
	if err == nil {
		beat.number, err = result.LastInsertId()
	}
	if err != nil {
		return 0, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sent = slices.DeleteFunc(h.sent, func(old heartbeat) bool { return old.number >= beat.number }) // lost in a fail-over
	h.sent = append(h.sent[max(len(h.sent)-maxBeats, 0):], beat)
	return beat.number, nil
}

// check returns nil if a server that shows this number is at most maxLag behind.
func (h *heartbeats) check(number int64, maxLag time.Duration) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.sent) == 0 {
		return errNoBeatYet
	}
	has := sort.Search(len(h.sent), func(i int) bool { return h.sent[i].number > number })
	if has == 0 {
		return errors.New("no heartbeat has reached it")
	}
	at := h.sent[has-1].at
	if at.After(h.reached) {
		h.reached = at
	}
	if lag := time.Since(at); lag > maxLag {
		return fmt.Errorf("it is up to %v behind", lag.Round(time.Millisecond))
	}
	return nil
}

func (h *heartbeats) lag() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.reached)
}

package api

import (
	"errors"
	"sync"
)

var (
	errNoPlace = errors.New("too many requests are waiting on this replica")
	errNoShare = errors.New("too many of this key's requests are waiting on this replica")
)

// places bounds the requests that wait. A key can take nine tenths of the places that
// other keys have not, so one that floods the replica leaves room for the rest. Unlike
// an equal share, that needs no setting, and hardly limits a key that is alone.
type places struct {
	total int

	mu    sync.Mutex
	taken int
	byKey map[string]int // by the key's name, which is empty on a lockd that has no keys
}

func newPlaces(total int) *places { return &places{total: total, byKey: map[string]int{}} }

func (p *places) take(key string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	has, left := p.byKey[key]+1, p.total-p.taken-1 // if it gets this one
	switch {
	case left < 0:
		return errNoPlace
	case key != "" && has > 1 && has > 9*left:
		return errNoShare
	}
	p.taken++
	p.byKey[key] = has
	return nil
}

func (p *places) give(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken--
	if p.byKey[key]--; p.byKey[key] == 0 {
		delete(p.byKey, key)
	}
}

func (p *places) inUse() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

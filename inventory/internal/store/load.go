package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// Loaded is the state that a batch is decided on, and the revisions that its
// commit will depend on.
type Loaded struct {
	stock.State
	Fence lock.Fence // the highest that any of the resources has accepted

	clock    clock
	requests []stock.Request
	wanted   []stock.RecordID // by the requests, or by the records that they name
	tx       *transaction     // the commit's, if the load has begun it

	rows   map[stock.Resource]resourceRow
	texts  map[string][]byte // an order's items or a booking's reviews, as they are stored
	damage map[string]error  // what could not be read: by resource, record id, key or damagedCount

	catchUp   catchUp
	recounted []stock.Use // slots that had no count that could be used
}

// Close frees the rows that were locked, unless the commit has.
func (l *Loaded) Close() {
	if l.tx != nil {
		l.tx.close()
	}
}

// A Batch is requests that have been located, and how to load them.
type Batch struct {
	Requests []stock.Request

	// Fence is that of the batch's lease, if it has one. A load with the fence of the commit
	// before it starts from what that wrote.
	Fence lock.Fence

	// AssumeNew leaves out the stored answers. If a key does have one, the commit
	// fails with [ErrDuplicate].
	AssumeNew bool
}

// needs returns the resources and the records of all the requests.
func (b Batch) needs() (all stock.Needs) {
	for _, req := range b.Requests {
		all.Resources, all.Records = append(all.Resources, req.Resources...), append(all.Records, req.Records...)
	}
	return all
}

// Load reads what it takes to decide a batch. Close the result. If some requests need a
// row that is unreadable, a [*CulpritsError] says which.
//
// It needs no transaction, because it reads the revisions first: whatever changes
// between two of its queries also raises a revision, and fails the commit.
func (s *Store) Load(ctx context.Context, b Batch) (*Loaded, error) {
	return s.load(ctx, s.writer, b)
}

// loadInTransaction begins the commit's transaction, takes a first step in it, and loads there.
func (s *Store) loadInTransaction(ctx context.Context, b Batch, first func(*transaction) error) (l *Loaded, _ error) {
	tx, err := s.begin(ctx)
	if err != nil {
		return nil, fmt.Errorf("beginning a batch: %w", s.explain(err))
	}
	if err = first(tx); err != nil {
		err = fmt.Errorf("beginning a batch: %w", s.explain(err))
	} else if l, err = s.load(ctx, tx, b); err == nil {
		l.tx = tx
		return l, nil
	}
	tx.close()
	return nil, err
}

func (s *Store) load(ctx context.Context, q querier, b Batch) (*Loaded, error) {
	all := b.needs()
	l := &Loaded{
		State: stock.State{Records: stock.NewRecords(), Usage: stock.Usage{}, Answers: map[stock.Digest]stock.Answer{}},

		requests: b.Requests, wanted: all.Records,
		rows: map[stock.Resource]resourceRow{}, texts: map[string][]byte{}, damage: map[string]error{},
	}
	var keys []any
	for i, req := range b.Requests {
		if !b.AssumeNew && req.Key != (stock.Digest{}) {
			keys = append(keys, b.Requests[i].Key[:])
		}
	}

	err := s.loadResources(ctx, q, l, b, all.Resources)
	if err == nil {
		err = l.loadAnswers(ctx, q, keys)
	}
	for _, k := range kinds {
		if err == nil {
			err = k.load(ctx, q, &s.dialect, l)
		}
	}
	if err == nil && len(l.damage) > 0 {
		err = blame(b.Requests, l.damageTo)
	}
	if err != nil {
		return nil, fmt.Errorf("loading a batch: %w", s.explain(err))
	}
	return l, nil
}

func (s *Store) loadResources(ctx context.Context, q querier, l *Loaded, b Batch, names []stock.Resource) error {
	names = slices.Compact(names)
	if last := s.recall(b, names); last != nil {
		l.addResource(last.row)
		l.clock, l.Now = last.clock, last.clock.now()
		return nil
	}
	withTime := resources.also(s.nowMillis, (*millis)(&l.Now)) // which saves a round trip
	err := withTime.eachIn(ctx, q, l.addResource, "name", distinct(names), "")
	if err == nil && l.Now.IsZero() {
		l.Now, err = s.now(ctx, q)
	}
	l.clock = clock{there: l.Now, here: time.Now()}
	return err
}

// damageTo returns why a request cannot be decided, if it needs something that is unreadable.
func (l *Loaded) damageTo(req stock.Request) error {
	// A replay needs only its answer. The expiry of holds, which has no key, passes over
	// those that it cannot free, so that they keep no others from being freed.
	if _, answered := l.Answers[req.Key]; answered || req.Key == (stock.Digest{}) {
		return nil
	}
	needed := slices.Concat(
		[]string{string(req.Key[:])},
		project(req.Resources, func(r stock.Resource) string { return string(r) }),
		project(req.Records, func(r stock.RecordID) string { return r.ID }),
		project(l.UsesOf(req), func(u stock.Use) string { return damagedCount(u.Measure, u.Of) }),
	)
	for _, name := range needed {
		if err := l.damage[name]; err != nil {
			return err
		}
	}
	return nil
}

func (l *Loaded) addResource(row resourceRow) {
	if err := kindOf(row.name).read(row, &l.Records); err != nil {
		l.damage[string(row.name)] = fmt.Errorf("%v: %w", row.name, err)
		return
	}
	l.rows[row.name], l.Fence = row, max(l.Fence, row.fence)
}

func (s *Store) now(ctx context.Context, q querier) (now time.Time, err error) {
	err = q.QueryRowContext(ctx, "SELECT "+s.nowMillis).Scan((*millis)(&now))
	return now, err
}

// Package stock holds the rules of the inventory. It knows no SQL, HTTP, lock or
// clock: [Decide] is a function of a state, which includes the time, and a batch
// of commands.
package stock

import (
	"maps"
	"slices"
	"time"
)

// A Command asks for one change. It is applied whole or refused.
type Command interface {
	needs() Needs

	// apply changes nothing if it refuses.
	apply(*draft) Outcome
}

// AsAsked returns a command without the values that the server chose for it, such as the id
// of a new order. Those differ between a request and its retry.
func AsAsked(cmd Command) Command {
	if c, ok := cmd.(interface{ asAsked() Command }); ok {
		return c.asAsked()
	}
	return cmd
}

// Needs is what must be locked and loaded before a command is decided. Whatever it leaves
// out looks to the command as if it did not exist, or were zero.
type Needs struct {
	// Resources must come to include those that Records hang on. A record never moves
	// to another resource, so the store can look that up without a lock.
	Resources []Resource

	Records []RecordID // an order brings its claim
	Uses    []Use
}

// State is the part of the inventory that a batch of commands needs.
type State struct {
	Now time.Time
	Records
	Usage   Usage
	Answers map[Digest]Answer // by key; absent: the key is new
	Pasts   map[Moment]Past
}

// Changes are what must be committed before any reply to a batch is sent. They
// have all the goods and calendars that were read, but only the orders, claims and
// bookings that are new or changed.
type Changes struct {
	Records
	Entries []Entry
	Deltas  []Delta
	Events  []Event
	Answers []Answer

	StepsTaken     []ErasureStep
	StepsConcluded []string
}

// Empty reports whether every reply only repeats what is already committed.
func (c *Changes) Empty() bool {
	return len(c.Answers) == 0 && len(c.Events) == 0 && len(c.StepsTaken) == 0
}

// Decide applies requests in order, each succeeding or being refused on its own,
// and returns a reply for each. It leaves state as it was.
func Decide(state State, requests []Request) ([]Reply, Changes) {
	n := len(requests) // most are orders, and this runs under the lock
	d := &draft{now: state.Now, loaded: state.Records, pasts: state.Pasts, usage: make(Usage, n), Changes: Changes{Records: state.copyResources()}}
	d.Orders, d.Entries, d.Answers = make(map[string]Order, n), slices.Grow(d.Entries, n), slices.Grow(d.Answers, n)
	d.Events = slices.Grow(d.Events, n)
	maps.Copy(d.usage, state.Usage)
	answered := make(map[Digest]int, n) // places in d.Answers

	replies := make([]Reply, n)
	for i, req := range requests {
		if first, ok := state.Answers[req.Key]; ok {
			replies[i] = first.Replay(req)
			continue
		}
		if at, ok := answered[req.Key]; ok {
			replies[i] = d.Answers[at].Replay(req)
			continue
		}
		replies[i].Outcome = d.run(req)
		if req.Key != (Digest{}) {
			answered[req.Key] = len(d.Answers)
			d.Answers = append(d.Answers, Answer{Key: req.Key, Fingerprint: req.Fingerprint, Outcome: replies[i].Outcome})
		}
	}
	return replies, d.Changes
}

// A draft is the state as the commands so far have left it. Records in it are
// replaced and never edited, since earlier replies share their slices.
type draft struct {
	now    time.Time
	loaded Records
	pasts  map[Moment]Past
	usage  Usage
	actor  string // of the command that is being applied
	Changes
}

func (d *draft) run(req Request) Outcome {
	earlier := len(d.Events)
	d.actor = req.Actor
	outcome := req.Command.apply(d)
	d.tally(d.Events[earlier:])
	return outcome
}

func latest[T any](loaded, changed map[string]T, id string) (T, bool) {
	if record, ok := changed[id]; ok {
		return record, true
	}
	record, ok := loaded[id]
	return record, ok
}

// put is the only way to write a record, so usage cannot part ways with them.
func put[T interface{ AddTo(Usage, int64) }](usage Usage, loaded, changed map[string]T, id string, record T) *T {
	if old, ok := latest(loaded, changed, id); ok {
		old.AddTo(usage, -1)
	}
	record.AddTo(usage, +1)
	changed[id] = record
	return &record
}

// post is the only way to change counts or a version, so neither can part ways
// with the ledger. Units that come free pay a shortfall before any goes on sale.
func (d *draft) post(e Entry, counts *Counts, version *int64) {
	after := counts.plus(e.Change)
	paid := max(min(after.Stock, after.Shortfall), 0)
	after = after.minus(Counts{Stock: paid, Shortfall: paid})
	e.Change, *counts = after.minus(*counts), after
	*version++
	e.Version, e.Stock, e.Sold, e.At, e.Actor = *version, after.Stock, after.Sold, d.now, d.actor
	if e.RecordID == "" { // a record has an event of its own
		d.announceEntry(e)
	}
	d.Entries = append(d.Entries, e)
}

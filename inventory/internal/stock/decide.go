// Package stock holds the rules of the inventory. It knows no SQL, HTTP, lock or
// clock: [Decide] is a function of a state, which includes the time, and a batch
// of commands.
package stock

import (
	"maps"
	"time"
)

// A Resource is the unit of exclusion, and the name of the lock that guards it.
// Whatever a command reads or writes hangs on one of the resources it names.
type Resource string

// A Command asks for one change. It is applied whole or refused.
//
// Its JSON is what makes two requests the same, and is compared across releases:
// leave out what the server made up, and make every new field omitzero.
type Command interface {
	// Resources returns what the command touches, without repeats.
	Resources() []Resource

	// apply changes nothing if it refuses.
	apply(*draft) Outcome
}

// State is the part of the inventory that a batch of commands needs.
type State struct {
	Now      time.Time
	Products map[Resource]Product // absent: there is no such product
	Answers  map[Digest]Answer    // by key; absent: the key is new
}

// Changes are what must be committed before any reply to a batch is sent.
type Changes struct {
	Products map[Resource]Product // all that were read or created, changed or not
	Orders   []Order
	Entries  []Entry
	Answers  []Answer
}

// Empty reports whether every reply repeats what is already committed.
func (c Changes) Empty() bool { return len(c.Answers) == 0 }

// Decide applies requests in order, each succeeding or being refused on its own,
// and returns a reply for each. It leaves state as it was.
func Decide(state State, requests []Request) ([]Reply, Changes) {
	d := &draft{now: state.Now, Changes: Changes{Products: make(map[Resource]Product, len(state.Products))}}
	maps.Copy(d.Products, state.Products)
	answered := make(map[Digest]Answer, len(requests))
	maps.Copy(answered, state.Answers)

	replies := make([]Reply, len(requests))
	for i, req := range requests {
		if first, ok := answered[req.Key]; ok {
			replies[i] = first.replay(req)
			continue
		}
		answer := Answer{Key: req.Key, Fingerprint: req.Fingerprint, Outcome: req.Command.apply(d)}
		answered[req.Key] = answer
		d.Answers = append(d.Answers, answer)
		replies[i] = Reply{Outcome: answer.Outcome}
	}
	return replies, d.Changes
}

// A draft is the state as the commands so far have left it.
type draft struct {
	now time.Time
	Changes
}

// post is the only way to change a product, so its counts, its version and its
// ledger cannot part ways.
func (d *draft) post(p Product, e Entry) *Product {
	p.Counts = p.plus(e.Change)
	p.Version++
	e.Resource, e.Version, e.Stock, e.At = p.Resource(), p.Version, p.Stock, d.now
	d.Products[e.Resource] = p
	d.Entries = append(d.Entries, e)
	return &p
}

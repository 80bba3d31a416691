package store

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// An amendment is a column of JSON text after a change. A later release, running beside this
// one, may have stored members that this one does not know. So what is written is the stored
// text, with only the differences between the value as it was read and as it is now.
type amendment[T any] struct {
	stored  []byte // nil in a new row
	was, is T
	merger
}

// amended is for a value whose arrays are replaced whole.
func amended[T any](stored []byte, was, is T) amendment[T] {
	return amendment[T]{stored: stored, was: was, is: is}
}

// amendedList is for a list whose elements keep their places.
func amendedList[T any](stored []byte, was, is []T) amendment[[]T] {
	return amendment[[]T]{stored: stored, was: was, is: is, merger: merger{positional: true}}
}

func (a amendment[T]) Value() (driver.Value, error) {
	if a.stored != nil && reflect.DeepEqual(a.was, a.is) {
		return string(a.stored), nil
	}
	is, err := format.Marshal(a.is)
	if err != nil || a.stored == nil {
		return string(is), err
	}
	was, err := format.Marshal(a.was)
	if err != nil {
		return nil, err
	}
	text, err := a.merge(a.stored, was, is)
	return string(text), err
}

// A merger applies to a stored text the differences between two others.
type merger struct {
	// positional says that an element of an array stays the same thing when it changes.
	// Otherwise an array that changed has been replaced.
	positional bool
}

func (m merger) merge(stored, was, is json.RawMessage) (json.RawMessage, error) {
	all := func(opening byte) bool { return stored[0] == opening && was[0] == opening && is[0] == opening }
	switch stored = bytes.TrimSpace(stored); {
	case len(stored) == 0, was == nil, bytes.Equal(stored, was):
		return is, nil
	case bytes.Equal(was, is):
		return stored, nil
	case all('{'):
		return m.mergeMembers(stored, was, is)
	case all('[') && m.positional:
		return m.mergeElements(stored, was, is)
	default:
		return is, nil
	}
}

func (m merger) mergeMembers(storedText, wasText, isText json.RawMessage) (_ json.RawMessage, err error) {
	var stored, was, is map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(storedText, &stored), json.Unmarshal(wasText, &was), json.Unmarshal(isText, &is)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(stored, func(name string, _ json.RawMessage) bool { return was[name] != nil && is[name] == nil })
	for name := range is {
		if stored[name], err = m.merge(stored[name], was[name], is[name]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(stored)
}

func (m merger) mergeElements(storedText, wasText, isText json.RawMessage) (_ json.RawMessage, err error) {
	var stored, was, is []json.RawMessage
	if err := errors.Join(json.Unmarshal(storedText, &stored), json.Unmarshal(wasText, &was), json.Unmarshal(isText, &is)); err != nil {
		return nil, err
	}
	for i := range min(len(was), len(is)) { // was has an element for each of stored
		if is[i], err = m.merge(stored[i], was[i], is[i]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(is)
}

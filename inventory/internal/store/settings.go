package store

import (
	"errors"
	"reflect"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// storedSettings are a resource's settings, as two JSON objects. The first release drops from the
// column settings all that it does not know, so that is kept in newer_settings, which it leaves alone.
type storedSettings struct {
	first string // empty in a new row
	newer optional
}

func readSettings[T any](stored storedSettings, into *T) error {
	err := format.Unmarshal([]byte(stored.first), into)
	if err == nil && stored.newer != "" {
		err = format.Unmarshal([]byte(stored.newer), into)
	}
	return err
}

// amendSettings makes an [amendment] of each column. An array that changed is replaced whole.
func amendSettings[T any](stored storedSettings, was, is T) (storedSettings, error) {
	if stored.first != "" && reflect.DeepEqual(was, is) {
		return stored, nil
	}
	first, newer, err := format.MarshalSettings(is)
	if err == nil && stored.first != "" {
		wasFirst, wasNewer, wasErr := format.MarshalSettings(was)
		var firstErr, newerErr error
		first, firstErr = merger{}.merge([]byte(stored.first), wasFirst, first)
		newer, newerErr = merger{}.merge([]byte(stored.newer), wasNewer, newer)
		err = errors.Join(wasErr, firstErr, newerErr)
	}
	if string(newer) == "{}" {
		newer = nil
	}
	return storedSettings{string(first), optional(newer)}, err
}

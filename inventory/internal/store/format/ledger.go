package format

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// entryFields lays a ledger entry out as the JSON array that stands for it. The first release
// passes over the last two, which are left out where they are zero.
func entryFields(e *stock.Entry) []any {
	return []any{&e.Kind, &e.Change.Stock, &e.Change.Held, &e.Change.Sold, &e.Stock, &e.RecordID, &e.Reason, &e.Actor, &e.Change.Shortfall}
}

// MarshalEntries returns a row of the ledger: entries of one resource, with versions in a row.
func MarshalEntries(entries []stock.Entry) ([]byte, error) {
	arrays := make([][]any, len(entries))
	for i := range entries {
		e := &entries[i]
		switch fields := entryFields(e); {
		case e.Change.Shortfall != 0:
			arrays[i] = fields
		case e.Actor != "":
			arrays[i] = fields[:len(fields)-1]
		default:
			arrays[i] = fields[:len(fields)-2]
		}
	}
	return json.Marshal(arrays)
}

// UnmarshalEntries is the reverse of [MarshalEntries]. The text lacks the resource, the first
// version and the time, which have columns of their own and are taken from first.
func UnmarshalEntries(text []byte, first stock.Entry) ([]stock.Entry, error) {
	var arrays []json.RawMessage
	if err := json.Unmarshal(text, &arrays); err != nil {
		return nil, err
	}
	entries := slices.Repeat([]stock.Entry{first}, len(arrays))
	for i, array := range arrays {
		entries[i].Version += int64(i)
		if err := json.Unmarshal(array, new(entryFields(&entries[i]))); err != nil {
			return nil, fmt.Errorf("version %d in the ledger of %v: %w", entries[i].Version, first.Resource, err)
		}
	}
	return entries, nil
}

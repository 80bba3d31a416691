package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// entryFields lays a ledger entry out as the JSON array that stands for it. The first release
// passes over the last two, which are left out where they are zero.
func entryFields(e *stock.Entry) []any {
	return []any{&e.Kind, &e.Change.Stock, &e.Change.Held, &e.Change.Sold, &e.Stock, &e.RecordID, &e.Reason, &e.Actor, &e.Change.Shortfall}
}

// MarshalEntries returns a row of the ledger: entries of one resource, with versions in a row.
// It spells [entryFields] out, because reflection costs each order a microsecond under the lock.
func MarshalEntries(entries []stock.Entry) []byte {
	const usualEntry = 80 // bytes
	text := make([]byte, 0, usualEntry*len(entries))
	quote := func(before, s string) { text, _ = jsontext.AppendQuote(append(text, before...), s) } // which mends broken UTF-8
	number := func(n int64) { text = strconv.AppendInt(append(text, ','), n, 10) }
	opening := "[["
	for i := range entries {
		e := &entries[i]
		quote(opening, string(e.Kind))
		for _, n := range [...]int64{e.Change.Stock, e.Change.Held, e.Change.Sold, e.Stock} {
			number(n)
		}
		quote(",", e.RecordID)
		quote(",", e.Reason)
		if e.Actor != "" || e.Change.Shortfall != 0 {
			quote(",", e.Actor)
		}
		if e.Change.Shortfall != 0 {
			number(e.Change.Shortfall)
		}
		opening = "],["
	}
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, append(text, "]]"...)) // as the first release did
	return escaped.Bytes()
}

// InEntries returns what a row of the ledger contains if one of its entries has this kind or actor.
func InEntries(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // which mends broken UTF-8
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, quoted)
	return escaped.String()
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

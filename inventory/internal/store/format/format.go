// Package format owns the JSON that outlives the process that wrote it: what the store keeps
// in its columns, the fingerprint of a request, and the messages of the queue strategy.
//
// Other releases read all of it, so a member is never renamed, reordered or removed, and a new
// one is omitzero. The files in testdata pin every byte, and their first lines are the first release's.
//
// The types of package stock are free to change, because none of their tags is used here. Each
// has a twin in this package with the same fields, and is converted to its twin to be written or
// read. Go allows that conversion only while the fields match, so a change to a stored type does
// not compile until its format has been considered.
package format

import (
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// stored are the options of columns and fingerprints: those of encoding/json, and the twins.
var stored = json.JoinOptions(jsonv1.DefaultOptionsV1(), twins())

// Marshal returns a value of package stock, or a slice of them, as the store keeps it.
func Marshal[T any](value T) ([]byte, error) { return json.Marshal(value, stored) }

// Unmarshal is the reverse of [Marshal]. It passes over members that it does not know.
func Unmarshal[T any](text []byte, value *T) error { return json.Unmarshal(text, value, stored) }

// A form says how one type of package stock is written and read.
type form struct {
	of, twin  reflect.Type
	marshal   *json.Marshalers
	unmarshal *json.Unmarshalers

	// Only a command has these.
	name   string // in the queue's messages
	decode func(jsontext.Value, json.Options) (stock.Command, error)
}

// value returns the form of a type, given the conversion to its twin.
func value[T, Twin any](twin func(*T) *Twin) form {
	return form{
		of:        reflect.TypeFor[T](),
		twin:      reflect.TypeFor[Twin](),
		marshal:   json.MarshalToFunc(func(to *jsontext.Encoder, v *T) error { return json.MarshalEncode(to, twin(v)) }),
		unmarshal: json.UnmarshalFromFunc(func(from *jsontext.Decoder, v *T) error { return json.UnmarshalDecode(from, twin(v)) }),
	}
}

// command is [value] for a command, which also has a name.
func command[C stock.Command, Twin any](name string, twin func(*C) *Twin) form {
	f := value(twin)
	f.name, f.decode = name, func(text jsontext.Value, options json.Options) (stock.Command, error) {
		var cmd C
		err := json.Unmarshal(text, &cmd, options)
		return cmd, err
	}
	return f
}

// twins returns the options that put each type's twin in its place, however deep it stands.
func twins() json.Options {
	var marshalers []*json.Marshalers
	var unmarshalers []*json.Unmarshalers
	for _, f := range forms {
		marshalers, unmarshalers = append(marshalers, f.marshal), append(unmarshalers, f.unmarshal)
	}
	return json.JoinOptions(json.WithMarshalers(json.JoinMarshalers(marshalers...)), json.WithUnmarshalers(json.JoinUnmarshalers(unmarshalers...)))
}

package api

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

const maxIDLength = 128

// An id is any identifier that a caller chooses. Wherever one stands in a
// request, huma validates it.
type id string

func (id) Schema(huma.Registry) *huma.Schema { return httpapi.IdentSchema(maxIDLength) }

func (v id) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	return httpapi.CheckIdent(string(v), maxIDLength, at)
}

// Subject is the thing that a path names.
type Subject struct {
	ID id `path:"id"`
}

// newID returns the id for a new record. Ids in order of time keep the inserts at
// one end of a table.
func newID() string { return uuid.Must(uuid.NewV7()).String() } // crypto/rand cannot fail

// An instant is a time in RFC 3339, kept in UTC.
type instant time.Time

func (instant) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time"}
}

func (i *instant) UnmarshalText(text []byte) error {
	var t time.Time
	err := t.UnmarshalText(text)
	if t = t.UTC(); err == nil && (t.Year() < 1970 || t.Year() > 9999) {
		err = errors.New("is not between the years 1970 and 9999")
	}
	*i = instant(t)
	return err
}

// A clearable is a setting in a PATCH. Value is nil if it was left out, and points
// to zero if it was null.
type clearable[T any] struct{ Value *T }

func (clearable[T]) Schema(r huma.Registry) *huma.Schema {
	schema := *r.Schema(reflect.TypeFor[T](), false, "")
	schema.Nullable, schema.Description = true, "null clears it."
	return &schema
}

func (c *clearable[T]) UnmarshalJSON(text []byte) error {
	c.Value = new(T)
	return json.Unmarshal(text, c.Value)
}

// An optional is a query parameter whose zero is a value. Value is nil if it was left out.
type optional[T any] struct {
	Value  *T
	parsed T
}

func (optional[T]) Schema(r huma.Registry) *huma.Schema {
	return r.Schema(reflect.TypeFor[T](), false, "")
}

func (o *optional[T]) Receiver() reflect.Value { return reflect.ValueOf(&o.parsed).Elem() }

func (o *optional[T]) OnParamSet(isSet bool, _ any) {
	if isSet {
		o.Value = new(o.parsed)
	}
}

// ResourceQuery is what the lists of every kind of resource take.
type ResourceQuery struct {
	IDs    []string `query:"id,explode" maxItems:"100" doc:"Only these. Those that do not exist are left out."`
	Prefix string   `query:"prefix" maxLength:"128" doc:"Only those whose id begins so, in the same case."`
	httpapi.Paging
}

func (q ResourceQuery) filter() store.ResourceFilter {
	return store.ResourceFilter{IDs: q.IDs, Prefix: strings.ToValidUTF8(q.Prefix, "\uFFFD")} // which no id has
}

func (q ResourceQuery) page() store.Page { return store.Page(q.Paging) }

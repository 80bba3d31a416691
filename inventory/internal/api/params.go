package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/ident"
)

const maxIDLength = 128

// An id is any identifier that a caller chooses. Wherever one stands in a
// request, huma validates it.
type id string

func (id) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeString, MinLength: new(1), MaxLength: new(maxIDLength),
		Description: `Printable and case-sensitive, with no space at either end, and not "." or "..".`,
	}
}

func (v id) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	if v == "" { // optional and absent, or else already refused by the schema
		return nil
	}
	if err := ident.Check(string(v), maxIDLength); err != nil {
		return []error{&huma.ErrorDetail{Location: at.String(), Message: err.Error()}}
	}
	return nil
}

// Subject is the thing that a path names.
type Subject struct {
	ID id `path:"id"`
}

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

func (p Paging) page() store.Page { return store.Page(p) }

// Next is the end of every list.
type Next struct {
	NextCursor string `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}

package api

import (
	"github.com/danielgtaylor/huma/v2"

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

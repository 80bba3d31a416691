package httpapi

import (
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
)

// A document is what huma knows of the routes, for the middleware that runs before it.
type document struct {
	schemas    huma.Registry
	operations map[route]*huma.Operation
	opened     sync.Once
}

// A route's path is in Gin's notation.
type route struct{ method, path string }

var toGinPath = strings.NewReplacer("{", ":", "}", "")

func (d *document) add(api *huma.OpenAPI, op *huma.Operation) {
	d.schemas = api.Components.Schemas
	d.operations[route{op.Method, toGinPath.Replace(op.Path)}] = op
}

// operationOf returns nil for a request that the document does not describe.
func (d *document) operationOf(c *gin.Context) *huma.Operation {
	return d.operations[route{c.Request.Method, c.FullPath()}]
}

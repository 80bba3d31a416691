package httpapi

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
)

// checkQuery refuses the filters that huma would drop: asking for the orders of
// user "" must not list everyone's, nor asking for two users' list one's. An empty
// cursor or prefix means what it says.
func (d *document) checkQuery(c *gin.Context) {
	query, err := url.ParseQuery(c.Request.URL.RawQuery)
	if err != nil {
		abort(c, http.StatusBadRequest, "the query string: "+err.Error())
		return
	}
	for name, values := range query {
		if name != "cursor" && name != "prefix" && slices.Contains(values, "") {
			abort(c, http.StatusUnprocessableEntity, "", &huma.ErrorDetail{Location: "query." + name, Message: "is empty"})
			return
		}
		if len(values) > 1 && readsOnce(d.operationOf(c), name) {
			abort(c, http.StatusUnprocessableEntity, "", &huma.ErrorDetail{Location: "query." + name, Message: fmt.Sprintf("is given %d times, and takes one value", len(values))})
			return
		}
	}
}

func readsOnce(op *huma.Operation, name string) bool {
	return op != nil && slices.ContainsFunc(op.Parameters, func(p *huma.Param) bool {
		return p.In == "query" && p.Name == name && (p.Explode == nil || !*p.Explode)
	})
}

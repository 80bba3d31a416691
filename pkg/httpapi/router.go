// Package httpapi is what Lockstock's HTTP services have in common: strict JSON
// on Gin with an OpenAPI document, problem details, probes, metrics and request ids.
package httpapi

import (
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/gin-gonic/gin/render"
)

// configureLibraries sets what Gin and huma take only from their globals. It waits for the
// first [New], so that merely importing this package changes nothing in a program.
var configureLibraries = sync.OnceFunc(func() {
	gin.SetMode(gin.ReleaseMode)
	huma.NewError = fromHuma
	huma.ErrorFormatter = plainNumbers //nolint:reassign // It is there to be replaced.
	huma.DefaultArrayNullable = false
	huma.ValidateStrictCasing = true // as decoding is
})

// New returns an API with no routes but /openapi.json and /metrics. Its Adapter is the
// [http.Handler]. A JSON body may have 1 MiB and 10,000 values and names, and has 5 s
// to arrive. An answer has 30 s to be read. Unknown fields, and unknown or repeated
// query parameters, are refused.
func New(f Front, description string, middleware ...gin.HandlerFunc) huma.API {
	configureLibraries()
	router := gin.New()
	// Route on the path as it was sent, so that an id can hold a slash.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	router.RedirectTrailingSlash = false
	router.HandleMethodNotAllowed = true
	router.ForwardedByClientIP = false
	doc := &document{operations: map[route]*huma.Operation{}}
	router.Use(f.observe(), f.recovery(), f.checkOrigin, unescapeParams, doc.checkQuery, doc.admitBody(), doc.prepare)
	router.Use(middleware...)
	router.GET("/metrics", gin.WrapH(f.metricsHandler()))
	router.NoRoute(func(c *gin.Context) { abort(c, http.StatusNotFound, "there is no such route; see /openapi.json") })
	router.NoMethod(func(c *gin.Context) { abort(c, http.StatusMethodNotAllowed, "see the Allow header") })

	info := &huma.Info{Title: "Lockstock " + f.Service, Description: description, Version: "1"}
	strict := huma.Format{Marshal: marshal, Unmarshal: unmarshal}
	return humagin.New(router, huma.Config{
		OpenAPI:                      &huma.OpenAPI{OpenAPI: "3.1.0", Info: info, OnAddOperation: []huma.AddOpFunc{doc.add}},
		OpenAPIPath:                  openAPIPath,
		Formats:                      map[string]huma.Format{jsonType: strict, "json": strict},
		DefaultFormat:                jsonType,
		Transformers:                 []huma.Transformer{noteProblem},
		RejectUnknownQueryParameters: true,
	})
}

// Versioned reports whether a path is part of a service's work, as probes, metrics
// and documents are not.
func Versioned(path string) bool { return strings.HasPrefix(path, "/v1/") }

// unescapeParams stands in for Gin's unescaping, which turns "+" into a space.
func unescapeParams(c *gin.Context) {
	for i, param := range c.Params {
		value, err := url.PathUnescape(param.Value)
		if err != nil {
			abort(c, http.StatusBadRequest, err.Error())
			return
		}
		c.Params[i].Value = value
	}
}

func (f Front) recovery() gin.HandlerFunc {
	return gin.CustomRecoveryWithWriter(nil, func(c *gin.Context, cause any) {
		f.LogOf(c.Request.Context()).Error("handler panicked", "route", c.FullPath(), "panic", cause, "stack", string(debug.Stack()))
		abort(c, http.StatusInternalServerError, "the server failed; its log has the cause")
	})
}

func abort(c *gin.Context, status int, detail string, errs ...error) {
	exchangeOf(c.Request.Context()).code = codes[status]
	c.Header("Content-Type", problemType)
	c.Render(status, render.JSON{Data: fromHuma(status, detail, errs...)})
	c.Abort()
}

// A Body is an answer that has nothing but one.
type Body[T any] struct{ Body T }

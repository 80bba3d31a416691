package auth

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/pkg/httpapi"
)

const scheme, whoami = "apiKey", "whoami"

// A Policy reports whether a caller who is no admin may use an operation.
type Policy func(c Caller, operationID string) bool

// Guard returns api with the key check on every operation that is added through it.
// It adds /whoami, where any caller can try its key.
func (keys Keys) Guard(api huma.API, allows Policy) huma.API { return keys.Ring().Guard(api, allows) }

// Guard is [Keys.Guard] with the keys that the ring holds when each request arrives.
func (r *Keyring) Guard(api huma.API, allows Policy) huma.API {
	api.OpenAPI().Components.SecuritySchemes = map[string]*huma.SecurityScheme{scheme: {Type: "http", Scheme: "bearer"}}
	guarded := huma.NewGroup(api)
	guarded.UseSimpleModifier(func(op *huma.Operation) { op.Security = []map[string][]string{{scheme: {}}} })
	guarded.UseMiddleware(func(ctx huma.Context, next func(huma.Context)) {
		caller, known := Caller{Admin: true}, true
		if keys := r.Keys(); len(keys) > 0 {
			caller, known = keys.identify(ctx.Header("Authorization"))
		}
		httpapi.NoteCaller(ctx.Context(), caller.Name)
		// Writing fails only if the caller has gone.
		switch op := ctx.Operation().OperationID; {
		case !known:
			ctx.SetHeader("WWW-Authenticate", "Bearer")
			_ = huma.WriteErr(api, ctx, http.StatusUnauthorized, "send a valid API key as Authorization: Bearer")
		case !caller.Admin && op != whoami && !allows(caller, op):
			_ = huma.WriteErr(api, ctx, http.StatusForbidden, fmt.Sprintf("the key of %s does not allow %s", caller.Name, op))
		default:
			next(huma.WithValue(ctx, callerKey{}, caller))
		}
	})
	huma.Register(guarded, huma.Operation{
		OperationID: whoami, Method: http.MethodGet, Path: "/whoami", Summary: "Whose key is this?", Tags: []string{"Probes"},
	}, func(ctx context.Context, _ *struct{}) (*httpapi.Body[Caller], error) {
		return &httpapi.Body[Caller]{Body: CallerOf(ctx)}, nil
	})
	return guarded
}

type callerKey struct{}

// CallerOf returns the caller of a guarded operation.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Granted reports whether the caller is an admin, or has a grant that matches.
func (c Caller) Granted(match func(grant string) bool) bool {
	return c.Admin || slices.ContainsFunc(c.Grants, match)
}

// Package auth checks the API keys that callers send as bearer credentials.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

const (
	minKeyLength = 16
	scheme       = "apiKey"
)

// Keys are the keys that a service accepts. With none, it answers everyone.
type Keys struct {
	digests [][sha256.Size]byte // of one length, so that comparing them takes one time
}

// NewKeys returns the keys in the lists, which have commas between them. Its errors
// never quote one.
func NewKeys(lists []string) (Keys, error) {
	var k Keys
	if len(lists) == 0 {
		return k, nil
	}
	for i, key := range strings.Split(strings.Join(lists, ","), ",") {
		if key = strings.TrimSpace(key); len(key) < minKeyLength {
			return Keys{}, fmt.Errorf("API key number %d is shorter than %d characters", i+1, minKeyLength)
		}
		k.digests = append(k.digests, sha256.Sum256([]byte(key)))
	}
	return k, nil
}

// Any reports whether callers need a key.
func (k Keys) Any() bool { return len(k.digests) > 0 }

// Guard returns api with the key check on every operation that is added through it.
func (k Keys) Guard(api huma.API) huma.API {
	if !k.Any() {
		return api
	}
	api.OpenAPI().Components.SecuritySchemes = map[string]*huma.SecurityScheme{scheme: {Type: "http", Scheme: "bearer"}}
	guarded := huma.NewGroup(api)
	guarded.UseSimpleModifier(func(op *huma.Operation) { op.Security = []map[string][]string{{scheme: {}}} })
	guarded.UseMiddleware(func(ctx huma.Context, next func(huma.Context)) {
		if k.accepts(ctx.Header("Authorization")) {
			next(ctx)
			return
		}
		ctx.SetHeader("WWW-Authenticate", "Bearer")
		// This fails only if the caller has gone.
		_ = huma.WriteErr(api, ctx, http.StatusUnauthorized, "send a valid API key as Authorization: Bearer")
	})
	return guarded
}

func (k Keys) accepts(authorization string) bool {
	kind, key, _ := strings.Cut(authorization, " ")
	digest, matches := sha256.Sum256([]byte(strings.TrimSpace(key))), 0
	for _, accepted := range k.digests {
		matches |= subtle.ConstantTimeCompare(digest[:], accepted[:])
	}
	return matches == 1 && strings.EqualFold(kind, "Bearer")
}

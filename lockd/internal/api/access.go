package api

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/auth"
)

// The two kinds of grant. Each is followed by the start of the names that it covers.
const (
	acquireGrant = "prefix="
	watchGrant   = "watch="
)

// ParsePrefix is the [auth.Grammar] of lockd's keys. A prefix is percent-encoded,
// so that it can hold a space or a comma.
func ParsePrefix(word string) (string, error) {
	kind, encoded := splitGrant(word)
	prefix, err := url.PathUnescape(encoded)
	if kind == "" || err != nil {
		return "", errors.New("is not admin, or prefix= or watch= and the percent-encoded start of names")
	}
	// /whoami shows a grant to acquire as its bare prefix, unless that would read as a kind.
	if lookalike, _ := splitGrant(prefix); kind == acquireGrant && lookalike == "" {
		return prefix, nil
	}
	return kind + prefix, nil
}

func splitGrant(grant string) (kind, prefix string) {
	for _, kind := range []string{acquireGrant, watchGrant} {
		if prefix, ok := strings.CutPrefix(grant, kind); ok {
			return kind, prefix
		}
	}
	return "", grant
}

// anyKeyAllows names the operations that are not for admins alone. Those on names
// check each name, and for the others a lease's id is the proof.
func anyKeyAllows(_ auth.Caller, operationID string) bool {
	return slices.Contains([]string{"acquire", "renew", "release", "list-locks", "get-lock"}, operationID)
}

func mayAcquire(ctx context.Context, name string) bool {
	return auth.CallerOf(ctx).Granted(func(grant string) bool {
		kind, prefix := splitGrant(grant)
		return kind != watchGrant && strings.HasPrefix(name, prefix)
	})
}

func maySee(ctx context.Context, name string) bool {
	return auth.CallerOf(ctx).Granted(func(grant string) bool {
		_, prefix := splitGrant(grant)
		return strings.HasPrefix(name, prefix)
	})
}

package api

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/auth"
)

// ParsePrefix is the [auth.Grammar] of lockd's keys. A prefix is percent-encoded,
// so that it can hold a space or a comma.
func ParsePrefix(word string) (string, error) {
	encoded, ok := strings.CutPrefix(word, "prefix=")
	prefix, err := url.PathUnescape(encoded)
	if !ok || err != nil {
		return "", errors.New("is not admin, or prefix= and the percent-encoded start of names")
	}
	return prefix, nil
}

// anyKeyAllows names the operations that are not for admins alone. Those on names
// check each name, and for the others a lease's id is the proof.
func anyKeyAllows(_ auth.Caller, operationID string) bool {
	return slices.Contains([]string{"acquire", "renew", "release", "list-locks"}, operationID)
}

func mayUse(ctx context.Context, name string) bool {
	return auth.CallerOf(ctx).Granted(func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

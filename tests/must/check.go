package must

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Equal checks a value. As in every check, what names it in the report.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got == want {
		return
	}
	format := "%s: got %+v, want %+v"
	if _, isText := any(got).(string); isText {
		format = "%s: got %q, want %q"
	}
	tb.Errorf(format, what, got, want)
}

// Match is [Equal] for slices, maps and pointers. It reports only what differs.
func Match[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Empty checks that there are no items.
func Empty[T any](tb testing.TB, what string, items []T) {
	tb.Helper()
	if len(items) > 0 {
		tb.Errorf("%s: got %+v, want none", what, items)
	}
}

// Fail checks that there is an error, and that it says each fragment.
func Fail(tb testing.TB, what string, err error, fragments ...string) {
	tb.Helper()
	if err == nil || !HasAll(err.Error(), fragments...) {
		tb.Errorf("%s: got %v, want an error that says %q", what, err, fragments)
	}
}

// Contain checks that a text has each fragment.
func Contain(tb testing.TB, what, text string, fragments ...string) {
	tb.Helper()
	if !HasAll(text, fragments...) {
		tb.Errorf("%s: want %q in\n%s", what, fragments, text)
	}
}

// Omit checks that a text does not have a fragment, such as a password.
func Omit(tb testing.TB, what, text, fragment string) {
	tb.Helper()
	if strings.Contains(text, fragment) {
		tb.Errorf("%s: want no %q in\n%s", what, fragment, text)
	}
}

// HasAll reports whether a text has each fragment.
func HasAll(text string, fragments ...string) bool {
	return !slices.ContainsFunc(fragments, func(f string) bool { return !strings.Contains(text, f) })
}

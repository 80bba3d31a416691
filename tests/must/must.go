// Package must ends a test that cannot go on.
package must

import (
	"errors"
	"testing"
	"time"
)

// Patience bounds each wait. It is generous, for busy machines.
const Patience = time.Minute

// OK ends the test if there is an error.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Get returns the value, or panics with the error. It is for fixtures that are built in
// one expression. Prefer [OK], which lets the package's other tests finish.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Eventually tries again until try returns nil. If [Patience] runs out first, it ends
// the test with the last error.
func Eventually(tb testing.TB, try func() error) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			tb.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Await is [Eventually] for a condition, which what describes.
func Await(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	Eventually(tb, func() error {
		if !happened() {
			return errors.New("gave up waiting for " + what)
		}
		return nil
	})
}

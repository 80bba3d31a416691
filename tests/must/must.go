// Package must has the steps and the checks that tests share.
//
// The steps, in this file, end a test that cannot go on, so only the test's own goroutine
// may take them. The checks, in check.go, fail the test and let it go on, so that a table
// reports every case.
package must

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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

// Is ends the test unless err is of a kind, as [errors.Is] sees it, and says each fragment.
func Is(tb testing.TB, err, kind error, fragments ...string) {
	tb.Helper()
	if !errors.Is(err, kind) {
		tb.Fatalf("got the error %v, want %v", err, kind)
	}
	if err != nil {
		Contain(tb, "the error", err.Error(), fragments...)
	}
}

// Get returns the value, or panics with the error. It is for fixtures that are built in
// one expression, and for the project's own programs, which no test can do without.
// Otherwise prefer [OK], which lets the package's other tests finish.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Read returns the text of a file.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	OK(tb, err)
	return string(text)
}

// Write makes a file in a new temporary directory, and returns its path.
func Write(tb testing.TB, name, text string) (path string) {
	tb.Helper()
	path = filepath.Join(tb.TempDir(), name)
	OK(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// CloseLater returns c, and closes it when the test ends.
func CloseLater[C io.Closer](tb testing.TB, c C) C {
	tb.Helper()
	tb.Cleanup(func() { OK(tb, c.Close()) })
	return c
}

// Exit runs a command, which must end with the status and print each fragment. It
// returns standard output and standard error together.
func Exit(tb testing.TB, cmd *exec.Cmd, status int, fragments ...string) string {
	tb.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || status == 0 && err != nil || !HasAll(string(output), fragments...) {
		tb.Fatalf("%v\n got %v (%v), after\n%s\nwant exit status %d and %q", cmd, cmd.ProcessState, err, output, status, fragments)
	}
	return string(output)
}

// Eventually tries again until try returns nil. If [Patience] runs out first, it ends
// the test with the last error.
func Eventually(tb testing.TB, try func() error) {
	tb.Helper()
	Within(tb, Patience, try)
}

// Within is [Eventually] for a wait that a longer limit would make too easy.
func Within(tb testing.TB, limit time.Duration, try func() error) {
	tb.Helper()
	deadline := time.Now().Add(limit)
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

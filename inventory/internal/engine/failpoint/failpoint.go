// Package failpoint lets the chaos tests stop a replica at an exact step of the
// write path. It does nothing unless it is built with the tag "failpoints".
package failpoint

// A Step is a place in the write path. At each, the batch holds its locks.
type Step string

// The steps, in order.
const (
	Acquired      Step = "acquired"
	Loaded        Step = "loaded"
	InTransaction Step = "in-transaction" // all is sent but COMMIT
	Committed     Step = "committed"      // and not yet answered
)

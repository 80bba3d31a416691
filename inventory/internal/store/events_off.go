//go:build noevents

package store

// This build breaks the feed. It is only for the benchmark that measures what events cost.
const writesEvents = false

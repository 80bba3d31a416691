//go:build !noevents

package store

const writesEvents = true

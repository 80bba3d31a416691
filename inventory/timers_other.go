//go:build !linux

package main

// relaxTimers has nothing to set here.
func relaxTimers() {}

//go:build !linux

package supervise

// dieWithParent has no help from the kernel here, and leaves it to the watchdog.
func dieWithParent() error { return nil }

//go:build !linux

package supervise

import "syscall"

// dieWithParent has no help from the kernel here, and leaves it to the watchdog.
func dieWithParent(*syscall.SysProcAttr) {}

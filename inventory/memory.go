package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector sets what the operator has not. The heap is a few megabytes, which
// by default would be collected dozens of times a second. With a full queue it is
// large, and the limit keeps garbage from multiplying it.
func tuneCollector(queueMax int) {
	const base, perCommand = 96 << 20, 48 << 10
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(base + perCommand*int64(queueMax))
	}
}

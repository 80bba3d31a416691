// Package version tells which build of Lockstock a program is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set with -ldflags -X, by builds that may have no repository to ask.
var release string

// String returns the version and the toolchain, as in "v1.2.0 (go1.26.0 linux/arm64)".
func String() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", cmp.Or(release, module, "devel"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

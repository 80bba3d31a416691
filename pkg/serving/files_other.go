//go:build !unix

package serving

import "math"

func maxFiles() int64 { return math.MaxInt32 }

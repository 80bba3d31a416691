// Command install installs the servers that the tests need, if they are missing.
package main

import (
	"fmt"
	"os"

	"github.com/lockstock/lockstock/tests/cluster"
)

func main() {
	if err := cluster.Install(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

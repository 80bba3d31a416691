// Command prebuild builds the programs that the tests start. A test would build what
// it needs itself, but on a new machine that takes minutes of its package's timeout.
// Run it with -race if the tests will be.
package main

import (
	"fmt"
	"os"

	"github.com/lockstock/lockstock/tests/cluster"
)

func main() {
	for _, build := range []func() (string, error){
		cluster.InventoryBinary, cluster.FailpointsBinary, cluster.LockdBinary,
		cluster.ReleasedInventoryBinary, cluster.ReleasedLockdBinary,
		cluster.APIDiff, cluster.OASDiff,
	} {
		path, err := build()
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println("Built", path)
	}
}

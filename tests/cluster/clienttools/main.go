// Command clienttools installs the tools of the Java and Node clients, if they are
// missing, and then runs its arguments as a command that has them on PATH.
package main

import (
	"log"
	"os"
	"os/exec"

	"github.com/lockstock/lockstock/tests/cluster"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: clienttools COMMAND...")
	}
	cluster.InstallClientTools(os.Stdout)
	if err := cluster.UseClientTools(); err != nil {
		log.Fatal(err)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}

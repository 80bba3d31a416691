//go:build dist

package packages

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// programsWork has the programs in a directory do their main jobs.
func programsWork(t *testing.T, bin string) {
	inventory, lockd, user := filepath.Join(bin, "inventory"), filepath.Join(bin, "lockd"), shell{t: t, dir: t.TempDir()}
	for _, program := range []string{inventory, lockd} {
		user.expect(" version "+version+" (go", program, "--version")
		user.expect("__complete", program, "completion", "bash")
		user.expect("--lock-backend", program, "__complete", "serve", "--lock-b") // as the script asks
	}

	const units, buyers = 20, 100
	client := shop.NewClient(user.serve(inventory), user.serve(inventory))
	defer client.Close()
	must.OK(t, client.CreateProduct(t.Context(), "kettle", units))
	sale := shop.Sale{Client: client}
	must.OK(t, sale.Run(t.Context(), buyers, shop.Buyers(buyers, shop.Item{ProductID: "kettle", Quantity: 1})))
	must.OK(t, sale.CheckSoldOut(t.Context(), "kettle", units))

	user.env = []string{"LOCKD_SERVER=http://" + user.serve(lockd)}
	user.expect("the rival exited with 75", lockd, "run", "backup", "--",
		"sh", "-c", `"$0" run backup --no-wait -- true; echo "the rival exited with $?"`, lockd)
}

// A shell runs commands in a directory, with more in their environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), s.t.Output()
	return cmd
}

func (s shell) run(argv ...string) (output string) {
	s.t.Helper()
	stdout, err := s.command(s.t.Context(), argv...).Output()
	if err != nil {
		s.t.Fatalf("%q: %v\n%s", argv, err, stdout)
	}
	return string(stdout)
}

func (s shell) expect(text string, argv ...string) {
	s.t.Helper()
	if output := s.run(argv...); !strings.Contains(output, text) {
		s.t.Errorf("%q printed %q, want %q in it", argv, output, text)
	}
}

// serve runs a service with its defaults until the test ends, and returns its
// address once it is ready.
func (s shell) serve(program string) (addr string) {
	addr, err := cluster.ForTest(s.t).ReserveAddr()
	must.OK(s.t, err)
	cmd := s.command(s.t.Context(), program, "serve", "--listen", addr)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Minute
	must.OK(s.t, cmd.Start())
	s.t.Cleanup(func() {
		if err := cmd.Wait(); !cmd.ProcessState.Success() {
			s.t.Errorf("%s: %v", program, err)
		}
	})

	must.Await(s.t, program+" to be ready", func() bool {
		answer, err := shop.Ask(s.t.Context(), addr, "GET /readyz", "")
		return err == nil && answer.Status == http.StatusOK
	})
	return addr
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

// script starts a shell script that is ready once it has written to its log.
func script(ctx context.Context, c *Cluster, text string, args ...string) (*Process, error) {
	p, err := c.newProcess("script")
	if err != nil {
		return nil, err
	}
	p.argv = append([]string{"/bin/sh", "-c", text}, args...)
	p.probe = func(context.Context) error {
		if log, err := p.Log(); log == "" {
			return errors.Join(err, errors.New("no output yet"))
		}
		return nil
	}
	return p, p.Start(ctx)
}

func TestEvenAFrozenProcessDiesWithAKilledOwner(t *testing.T) {
	t.Parallel()
	const fifoVar = "CLUSTER_TEST_FIFO"
	if fifo := os.Getenv(fifoVar); fifo != "" {
		p, err := script(t.Context(), ForTest(t), `trap '' HUP; exec 3>"$0"; echo up; exec sleep 600`, fifo)
		must.OK(t, err)
		must.OK(t, p.Freeze())
		fmt.Println(p.Dir)
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}

	// The pipe ends when the process that holds its other end does.
	fifo := t.TempDir() + "/fifo"
	must.OK(t, syscall.Mkfifo(fifo, 0o600))
	ended := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(fifo)
		ended <- err
	}()
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), fifoVar+"="+fifo)
	out, err := owner.Output()
	if owner.ProcessState.ExitCode() != -1 {
		t.Fatalf("the owner was not killed: %v\n%s", err, out)
	}
	select {
	case err := <-ended:
		must.OK(t, err)
	case <-time.After(patience):
		t.Fatal("the process outlived its owner")
	}
	if dir := strings.TrimSpace(string(out)); !strings.Contains(dir, "lockstock-") {
		t.Errorf("the owner printed %q, not a directory", dir)
	} else if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there (%v)", dir, err)
	}
}

func TestCloseReportsACrash(t *testing.T) {
	t.Parallel()
	c, err := New()
	must.OK(t, err)
	p, err := script(t.Context(), c, "echo last words; exec sleep 600")
	must.OK(t, err)
	must.OK(t, syscall.Kill(p.PID(), syscall.SIGKILL))
	<-p.current.Load().exited
	must.Fail(t, "Close", c.Close(), "crashed", "last words")
}

func TestStopReturnsTheExitStatus(t *testing.T) {
	t.Parallel()
	p, err := script(t.Context(), ForTest(t), `trap 'exit 7' TERM; echo up; sleep 600 & wait`)
	must.OK(t, err)
	if status, err := p.Stop(t.Context()); status != 7 || err != nil {
		t.Errorf("Stop = %d, %v; want 7", status, err)
	}
}

func TestAReservedAddressIsRefusedToOtherClusters(t *testing.T) {
	t.Parallel()
	addr, err := ForTest(t).ReserveAddr()
	must.OK(t, err)
	must.Is(t, ForTest(t).reserve(addr), syscall.EADDRINUSE)
}

func TestAMissingServerSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	_, err := program{title: "Absent", binary: "absentd", debian: []string{"absent-server"}, conda: "absent=1"}.find()
	for _, want := range []string{"Absent is not installed", "apt-get install absent-server", "absent=1 from conda-forge"} {
		must.Fail(t, "finding it", err, want)
	}
}

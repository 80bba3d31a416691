package supervise

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// A Watchdog is a second process that kills the child's group if this one dies
// without warning. Linux can do that by itself for the child, but not for the
// child's children.
type Watchdog struct {
	cmd   *exec.Cmd
	leash io.WriteCloser // the kernel closes it when this process dies
}

// StartWatchdog starts this program with the argument that makes it call [Watch].
func StartWatchdog(arg string) (*Watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, arg)                       //nolint:gosec // It is this program.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of what kills this process's group
	leash, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	return &Watchdog{cmd: cmd, leash: leash}, nil
}

func (w *Watchdog) guard(g group) {
	fmt.Fprint(w.leash, int(g)) // it fails only if someone has killed the watchdog
}

// Dismiss ends the watchdog, and leaves the group alone.
func (w *Watchdog) Dismiss() {
	_ = errors.Join(w.cmd.Process.Kill(), w.cmd.Wait()) // they report that it was killed
}

// Watch is the watchdog's side. It reads a process group's id, and kills the group
// when the input ends.
func Watch(leash io.Reader) error {
	text, err := io.ReadAll(leash)
	if err != nil || len(text) == 0 {
		return err
	}
	id, err := strconv.Atoi(string(text))
	if err != nil || id <= 1 { // which would mean this group, or every process
		return fmt.Errorf("%q is not a process group", text)
	}
	group(id).signal(syscall.SIGKILL)
	return nil
}

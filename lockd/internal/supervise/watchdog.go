package supervise

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// startWatchdog starts a process that kills a group if this one dies without
// warning. Linux can do that by itself for the child, but not for the child's
// children.
func startWatchdog(self string, g group) (*exec.Cmd, error) {
	cmd := exec.Command(self, WatchdogArg, strconv.Itoa(int(g))) //nolint:gosec // It is this program.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}         // out of reach of what kills this process's group
	// The kernel closes this leash when this process dies.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return cmd, cmd.Start()
}

// Watch is the watchdog's side, and takes the argument after [WatchdogArg]. It kills
// that process group when the leash ends.
func Watch(arg string, leash io.Reader) error {
	id, err := strconv.Atoi(arg)
	if err != nil || id <= 1 { // which would mean this group, or every process
		return fmt.Errorf("%q is not a process group", arg)
	}
	_, err = io.Copy(io.Discard, leash)
	group(id).signal(syscall.SIGKILL)
	return err
}

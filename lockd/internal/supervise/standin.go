package supervise

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// startStandIn starts the process that will become the command, as the leader of a
// new group. It is there first so that the watchdog knows the group before the
// command can put anything in it.
func startStandIn(self string, argv []string) (*exec.Cmd, io.WriteCloser, error) {
	heard, cue, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer heard.Close()
	// A duplicate is inherited. ExtraFiles would take the place of the caller's descriptor 3.
	fd, err := syscall.Dup(int(heard.Fd()))
	if err != nil {
		return nil, nil, errors.Join(err, cue.Close())
	}
	defer syscall.Close(fd)

	cmd := exec.Command(self, append([]string{StandInArg, strconv.Itoa(fd)}, argv...)...) //nolint:gosec // It is this program.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, nil, errors.Join(err, cue.Close())
	}
	return cmd, cue, nil
}

// StandIn is the stand-in's side, and takes the arguments after [StandInArg]. It
// waits for its cue, which is a variable to set, and then becomes the command. It
// returns nil if there is no cue.
func StandIn(args []string) error {
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	runtime.LockOSThread() // only the thread that calls Exec keeps what it has asked for
	if err := dieWithParent(); err != nil {
		return err
	}
	cue := os.NewFile(uintptr(fd), "cue")
	variable, err := io.ReadAll(cue)
	if err != nil || len(variable) == 0 {
		return err
	}
	name, value, _ := strings.Cut(string(variable), "=")
	if err := errors.Join(cue.Close(), os.Setenv(name, value)); err != nil {
		return err
	}

	signal.Ignore(syscall.SIGTSTP) // suspended, the command would keep everyone waiting
	path, err := exec.LookPath(args[1])
	if err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", path, syscall.Exec(path, args[1:], os.Environ())) //nolint:gosec // Running the user's command is the job.
}

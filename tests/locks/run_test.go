package locks

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/lockstock/lockstock/tests/must"
)

// forever is a script's end. Its grandchild keeps the output open until killed.
const forever = "sleep 100 & echo ready; while :; do wait; sleep 0.1; done"

func TestRunIsTransparentToItsCommand(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	before := s.want(201, acquire, `{"names":["a"]}`)
	s.want(204, release(before), "")

	c := s.command(t, "run", "a", "--", "sh", "-c", `cat; echo "$1" $((LOCKD_FENCE > $2)); echo oops >&2; exit 7`, "sh", "--wait $x", fmt.Sprint(before.Fence))
	c.Stdin = strings.NewReader("input\n")
	must.Equal(t, "standard output", c.start().wantExit(7), "input\n--wait $x 1\n")
	must.Equal(t, "standard error", c.stderr.String(), "oops\n")
	s.want(200, "GET /v1/locks", "", `{"locks":[]}`)

	c = s.command(t, "run", "a", "--", "sh", "-c", "trap 'echo hup' HUP; trap 'exit 9' TERM; "+forever).start()
	c.line()
	c.signal(syscall.SIGHUP)
	must.Equal(t, "the line after SIGHUP", c.line(), "hup")
	c.signal(syscall.SIGTERM)
	c.wantExit(9)
	s.command(t, "run", "a", "--no-wait", "--", "sh", "-c", "kill -9 $$").start().wantExit(128 + 9)
}

func TestRunSaysWhyItsCommandDidNotRun(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1)[0]
	s.want(201, acquire, `{"names":["a"],"owner":"ann","ttl_ms":600000}`)
	for args, want := range map[string]struct {
		status int
		cause  string
	}{
		"a --no-wait -- echo ran":               {75, `"ann"`},
		"a --wait 100ms -- echo ran":            {75, `"ann"`},
		"a --wait 0s -- echo ran":               {75, `"ann"`},
		"a --wait -1s -- echo ran":              {125, "negative"},
		"a --wait soon -- echo ran":             {125, "--wait"},
		".. -- echo ran":                        {125, "name"},
		"b --lock-ttl 9h -- echo ran":           {125, "TTL"},
		"b --lock-backend file -- echo ran":     {125, "either --server"},
		"a --wait 1s --no-wait -- echo ran":     {125, "either --wait"},
		"a --no-wait --busy-exit 3 -- echo ran": {3, `"ann"`},
		"a --once-per 1h -- echo ran":           {75, `"ann"`},
		"b --busy-exit 256 -- echo ran":         {125, "--busy-exit"},
		"b --once-per 0s -- echo ran":           {125, "between 1s and 744h"},
		"b --once-per 745h -- echo ran":         {125, "between 1s and 744h"},
		"b c --once-per 1h -- echo ran":         {125, "one name"},
		"b --once-per 1h --shared -- echo ran":  {125, "no shared mode"},
		"b --once-per 1h --wait 1s -- echo ran": {125, "never queues"},
		"b --lock-dsn a@/b -- echo ran":         {125, "LOCKD_LOCK_DSN"},
		"b echo ran":                            {125, "usage"},
		"b --":                                  {125, "usage"},
		"a -- /":                                {126, "directory"},
		"a -- no-such-program":                  {127, "no-such-program"},
	} {
		must.Equal(t, "what "+args+" printed", s.command(t, strings.Fields("run "+args)...).start().wantExit(want.status, want.cause), "")
	}

	waiter := s.command(t, "run", "a", "--", "echo", "ran").start()
	s.awaitLine("a", 1, 1)
	waiter.signal(syscall.SIGTERM)
	waiter.wantExit(128 + int(syscall.SIGTERM))
	s.awaitLine("a", 1, 0)

	s.Kill()
	s.command(t, "run", "b", "--", "echo", "ran").start().wantExit(125, "unavailable", s.Addr)
}

func TestLostLeaseStopsTheWholeProcessGroup(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*testing.T, *server){
		"forced release": func(t *testing.T, s *server) {
			t.Helper()
			must.Equal(t, "what release printed", s.command(t, "release", "a").start().wantExit(0), "Released a, which job held.\n")
		},
		"frozen server": func(t *testing.T, s *server) { t.Helper(); must.OK(t, s.Freeze()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startLockd(t, 1)[0]
			// The grandchild outlives its parent's TERM, and ignores its own.
			script := `trap 'echo term; exit 0' TERM; (trap '' TERM; echo ready; exec sleep 100) & wait`
			c := s.command(t, "run", "a", "--owner", "job", "--lock-ttl", "3s", "--kill-after", "1s", "--", "sh", "-c", script).start()
			c.line()
			lose(t, s)
			must.Equal(t, "the output, if TERM comes before KILL", c.wantExit(76, "lease is lost"), "term\n")
		})
	}
}

// The command kills lockd itself, so that no moment is too early to be tried.
func TestCommandDoesNotOutliveAKilledRun(t *testing.T) {
	t.Parallel()
	for range 5 {
		prepare(t, t.TempDir(), "run", "a", "--lock-backend", "file", "--", "sh", "-c", "sleep 100 & kill -9 $PPID; wait").start().wantExit(-1)
	}
}

func TestCommandGetsTheCallersDescriptorsAndANewFence(t *testing.T) {
	t.Parallel()
	c := prepare(t, t.TempDir(), "run", "a", "--lock-backend", "file", "--", "sh", "-c", "cat <&3; env | grep -c '^LOCKD_FENCE=[1-9]'")
	extra, feed, err := os.Pipe()
	must.OK(t, err)
	defer extra.Close()
	fmt.Fprintln(feed, "three")
	must.OK(t, feed.Close())
	c.ExtraFiles, c.Env = []*os.File{extra}, append(c.Env, "LOCKD_FENCE=old")
	must.Equal(t, "the output", c.start().wantExit(0), "three\n1\n")
}

func TestScriptThatCannotStartGivesItsLockBack(t *testing.T) {
	t.Parallel()
	for script, status := range map[string]int{"#!/no/such/shell\n": 127, "\x00": 126} {
		dir := t.TempDir()
		must.OK(t, os.WriteFile(dir+"/job", []byte(script), 0o700))
		prepare(t, dir, "run", "a", "--lock-backend", "file", "--", "./job").start().wantExit(status, "./job")
		prepare(t, dir, "run", "a", "--lock-backend", "file", "--no-wait", "--", "true").start().wantExit(0)
	}
}

func TestStoppedRunKeepsTheLockUntilItsWorkerIsDone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const worker = `trap 'sleep 0.5; echo first >> log; exit' TERM; sleep 100 & echo ready; wait`
	first := prepare(t, dir, "run", "a", "--lock-backend", "file", "--", "sh", "-c", `sh -c "$0"; echo unreachable`, worker).start()
	first.line()
	first.signal(syscall.SIGTERM)
	second := prepare(t, dir, "run", "a", "--lock-backend", "file", "--", "sh", "-c", "echo second >> log; cat log").start()
	must.Equal(t, "the log", second.wantExit(0), "first\nsecond\n")
	first.wantExit(128 + int(syscall.SIGTERM))
}

func TestRunOnATerminal(t *testing.T) {
	t.Parallel()
	const run = `"$0" run a --lock-backend file -- sh -c `
	for name, c := range map[string]struct{ script, before, after, want string }{
		"the command reads, and then the shell": {run + `'echo ready; read -r x; echo "got:$x"'; read -r y; echo "got:$y"`, "", "one\ntwo\n", "got:one got:two"},
		"a prompt inside a pipeline":            {`echo | ` + run + `'echo ready; read -r x </dev/tty; echo "got:$x"' | cat`, "", "one\n", "got:one"},
		"Ctrl-C stops the script":               {run + `'echo ready; exec sleep 100'; echo got:next`, "", "\x03", ""},
		"Ctrl-C after a prompt does too":        {run + `'read -r x; echo ready; exec sleep 100'; echo got:next`, "one\n", "\x03", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lockd := prepare(t, t.TempDir())
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			shell := exec.CommandContext(ctx, "bash", "-c", c.script, lockd.Path)
			shell.Dir, shell.Env = lockd.Dir, lockd.Env
			terminal, err := pty.Start(shell)
			must.OK(t, err)
			defer terminal.Close()

			var got []string
			_, err = io.WriteString(terminal, c.before)
			for screen := bufio.NewScanner(terminal); err == nil && screen.Scan(); {
				if screen.Text() == "ready" {
					_, err = io.WriteString(terminal, c.after)
				}
				got = append(got, regexp.MustCompile(`got:\w*`).FindAllString(screen.Text(), -1)...)
			}
			if ended := shell.Wait(); err != nil || ctx.Err() != nil || strings.Join(got, " ") != c.want || (ended == nil) != (c.want != "") {
				t.Errorf("got %q, and the shell ended with %v (%v); want %q", got, ended, err, c.want)
			}
		})
	}
}

func TestLsShowsHoldersAndWaiters(t *testing.T) {
	t.Parallel()
	s := startLockd(t, 1, "--lock-ttl", "10m")[0]
	s.want(201, acquire, `{"names":["job"],"owner":"ann"}`)
	s.want(201, acquire, `{"names":["pool"],"owner":"cy","permits":3}`)
	waiter := s.command(t, "run", "job", "--shared", "--owner", "bob", "--", "true").start()
	s.awaitLine("job", 1, 1)

	want := regexp.MustCompile(`^NAME +STATE +MODE +OWNER +AGE +FENCE
job +holding +exclusive +ann +\w+s +\d+
job +waiting +shared +bob +\w+s +-
pool +holding +1 of 3 +cy +\w+s +\d+
$`)
	if got := s.command(t, "ls").start().wantExit(0); !want.MatchString(got) {
		t.Errorf("ls printed\n%s", got)
	}
	var listed answer
	must.OK(t, json.Unmarshal([]byte(s.command(t, "ls", "jo", "--json").start().wantExit(0)), &listed))
	if len(listed.Locks) != 1 || listed.Locks[0].Waiters[0].Owner != "bob" {
		t.Errorf("ls --json gave %+v", listed.Locks)
	}

	must.Equal(t, "what ls --json printed", s.command(t, "ls", "nothing", "--json").start().wantExit(0), `{"locks":[]}`+"\n")

	must.Equal(t, "what release printed", s.command(t, "release", "jo").start().wantExit(0), "Nobody held jo.\n")
	s.command(t, "release", "job").start().wantExit(0)
	waiter.wantExit(0)
}

// countTogether has processes add one to a file, by reading, pausing and writing.
func countTogether(t *testing.T, processes int, flagsOf func(i int) []string) {
	t.Helper()
	const script = `n=$(cat count); sleep 0.02; echo $((n + 1)) > count; echo "$LOCKD_FENCE" >> fences`
	dir := t.TempDir()
	must.OK(t, os.WriteFile(dir+"/count", []byte("0\n"), 0o600))
	var all []*command
	for i := range processes {
		args := append(append([]string{"run", "count"}, flagsOf(i)...), "--", "sh", "-c", script)
		all = append(all, prepare(t, dir, args...).start())
	}
	for _, c := range all {
		c.wantExit(0)
	}

	count := must.Read(t, dir+"/count")
	text := must.Read(t, dir+"/fences")
	fences := strings.Fields(text)
	if count != fmt.Sprintln(processes) || len(fences) != processes {
		t.Errorf("%d processes counted to %s with fences %v", processes, count, fences)
	}
	var last int64
	for _, fence := range fences {
		n, err := strconv.ParseInt(fence, 10, 64)
		if err != nil || n <= last {
			t.Fatalf("the fences do not rise: %v", fences)
		}
		last = n
	}
}

func TestRunsOnFileLocksLoseNoUpdate(t *testing.T) {
	countTogether(t, 5, func(int) []string { return []string{"--lock-backend", "file"} })
}

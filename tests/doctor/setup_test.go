package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	patience = time.Minute
	secret   = "hunter2" // every password has it, and no output may
)

// A program builds itself, and returns its path.
type program func() (string, error)

var (
	inventory program = cluster.InventoryBinary
	lockd     program = cluster.LockdBinary

	programs = map[string]program{"inventory": inventory, "lockd": lockd}
)

// An outcome is how a program ended.
type outcome struct {
	status         int
	stdout, stderr string
	files          []os.DirEntry // that it left in its working directory
}

func (p program) run(t *testing.T, args ...string) outcome {
	t.Helper()
	binary := must.Get(p())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &stdout, &stderr
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must.OK(t, err)
	}
	o := outcome{status: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
	o.files = must.Get(os.ReadDir(cmd.Dir))
	must.Omit(t, fmt.Sprint("the output of ", args), o.stdout+o.stderr, secret)
	return o
}

// want checks the status, and that the output has each fragment.
func (o outcome) want(t *testing.T, status int, fragments ...string) {
	t.Helper()
	if o.status != status || !must.HasAll(o.stdout+o.stderr, fragments...) {
		t.Errorf("got status %d and\n%s%s\nwant status %d with %q", o.status, o.stdout, o.stderr, status, fragments)
	}
}

// A diagnosis is what doctor should report.
type diagnosis struct {
	findings, unchecked []string // their codes
	unreachable         int
	says                []string
}

// finds is the diagnosis of one finding, whose text has each fragment.
func finds(code string, fragments ...string) diagnosis {
	return diagnosis{findings: []string{code}, says: fragments}
}

var healthy diagnosis

// doctor runs doctor --json, and checks its report, its status and that it made no file.
func (p program) doctor(t *testing.T, want diagnosis, flags ...string) {
	t.Helper()
	o := p.run(t, append([]string{"doctor", "--json"}, flags...)...)
	var report struct {
		Findings    []struct{ Code, Store, Risk, Cure string }
		Unchecked   []struct{ Code, Store, Reason string }
		Unreachable []struct{ Store, Error string }
	}
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil || report.Findings == nil || report.Unchecked == nil {
		t.Fatalf("got %v for the report %s%s", err, o.stdout, o.stderr)
	}
	var findings, unchecked []string
	for _, f := range report.Findings {
		findings = append(findings, f.Code)
		if f.Store == "" || f.Risk == "" || f.Cure == "" {
			t.Errorf("the finding %+v is not whole", f)
		}
	}
	for _, u := range report.Unchecked {
		unchecked = append(unchecked, u.Code)
	}
	if !slices.Equal(findings, want.findings) || !slices.Equal(unchecked, want.unchecked) || len(report.Unreachable) != want.unreachable {
		t.Errorf("got %swant %+v", o.stdout, want)
	}
	switch {
	case want.unreachable > 0:
		o.want(t, 2, want.says...)
	case want.findings != nil:
		o.want(t, 1, want.says...)
	default:
		o.want(t, 0, want.says...)
	}
	must.Empty(t, "files that doctor made", o.files)
}

// serve starts a replica, and waits only until it is alive.
func serve(t *testing.T, c *cluster.Cluster, name string, flags ...string) *cluster.Process {
	t.Helper()
	p, err := c.Unready(t.Context(), name, flags...)
	must.OK(t, err)
	return p
}

func ready(t *testing.T, p *cluster.Process) bool {
	t.Helper()
	answer, err := shop.Ask(t.Context(), p.Addr, "GET /readyz", "")
	must.OK(t, err)
	return answer.Status == http.StatusOK
}

func awaitReady(t *testing.T, p *cluster.Process, want bool) {
	t.Helper()
	must.Await(t, "a change in the readiness of "+p.String(), func() bool { return ready(t, p) == want })
}

// logged counts the lines of the log that have each fragment.
func logged(t *testing.T, p *cluster.Process, fragments ...string) (lines int) {
	t.Helper()
	log, err := p.Log()
	must.OK(t, err)
	if strings.Contains(log, secret) {
		t.Fatalf("%v logged a password", p)
	}
	for line := range strings.Lines(log) {
		if must.HasAll(line, fragments...) {
			lines++
		}
	}
	return lines
}

func awaitLog(t *testing.T, p *cluster.Process, fragments ...string) {
	t.Helper()
	must.Await(t, "the log to say "+strings.Join(fragments, ", "), func() bool { return logged(t, p, fragments...) > 0 })
}

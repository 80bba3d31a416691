package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// asDemo makes the test binary run main.
const asDemo = "LOCKSTOCK_TEST_AS_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

// demo returns a command whose temporary files must be gone when the test ends.
func demo(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	tmp := t.TempDir()
	t.Cleanup(func() {
		if left, err := os.ReadDir(tmp); len(left) > 0 || err != nil {
			t.Errorf("the demo left %v behind (%v)", left, err)
		}
	})
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asDemo+"=1", "TMPDIR="+tmp)
	cmd.Stderr = os.Stderr
	return cmd
}

// startUntil starts cmd, and returns its output up to a line that has the text.
func startUntil(t *testing.T, cmd *exec.Cmd, text string) string {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	must.OK(t, err)
	var seen strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		seen.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), text) {
			return seen.String()
		}
	}
	t.Fatalf("the demo ended (%v) without saying %q:\n%s", cmd.Wait(), text, seen.String())
	return ""
}

func interrupt(t *testing.T, cmd *exec.Cmd, wantStatus int) {
	t.Helper()
	must.OK(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != wantStatus {
		t.Errorf("after Ctrl-C: %v, want exit status %d", err, wantStatus)
	}
}

func TestTheDemoShowsAnOversellAndThenAnExactSale(t *testing.T) {
	out, err := demo(t).Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, row := range []string{
		`Orders confirmed +\d+ +1000`,
		`Oversold +[1-9]\d* +0`,
		`Audit +failed +clean`,
		`Replicas killed +0 +1`,
	} {
		if !regexp.MustCompile(`(?m)` + row + `$`).Match(out) {
			t.Errorf("no row matches %q in\n%s", row, out)
		}
	}
	if strings.ContainsAny(string(out), "\r\x1b") {
		t.Errorf("output to a pipe has terminal codes: %q", out)
	}
}

func TestAWrongSaleFailsTheDemo(t *testing.T) {
	undersold := result{
		Tally: shop.Tally{Confirmed: units - 1, SoldOut: buyers - units + 1},
		Books: shop.Books{Promised: units - 1, Product: shop.Product{Stock: 1, Sold: units - 1}, Audit: inventoryclient.Audit{OK: true}},
	}
	lost := result{
		Tally: shop.Tally{Confirmed: units, SoldOut: buyers - units},
		Books: shop.Books{Promised: units, Product: shop.Product{Sold: units}, Audit: inventoryclient.Audit{OK: true}, Lost: 1},
	}
	for _, r := range []result{undersold, lost} {
		must.Fail(t, fmt.Sprintf("checking %+v", r), r.check())
	}
}

func TestCtrlCDuringTheDemoCleansUp(t *testing.T) {
	cmd := demo(t)
	startUntil(t, cmd, "1. Each replica")
	interrupt(t, cmd, 130)
}

func TestServeAnswersItsOwnExamplesUntilCtrlC(t *testing.T) {
	cmd := demo(t, "-serve")
	out := startUntil(t, cmd, "Ctrl-C")

	examples := regexp.MustCompile(`curl http://([^/]+)(\S+)(?:.*\\\n +-d '(.*)')?`).FindAllStringSubmatch(out, -1)
	want := []string{`"stock":10`, `"status":"confirmed"`, `"code":"sold_out"`, `"stock":13`, `"entries":[`, `"ok":true`}
	if len(examples) != len(want) {
		t.Fatalf("found %d examples, want %d, in\n%s", len(examples), len(want), out)
	}
	for i, example := range examples {
		req := shop.Request{Method: http.MethodGet, Path: example[2], Body: example[3]}
		if req.Body != "" {
			req.Method = http.MethodPost
		}
		answer, err := shop.NewClient(example[1]).Do(t.Context(), req)
		if err != nil || !strings.Contains(answer.Body, want[i]) {
			t.Errorf("%s: got %v, %v; want %s in it", example[0], answer, err, want[i])
		}
	}

	for path, want := range map[string]string{
		"/": "<title>Lockstock", "/v1/coupons": `"id":"welcome"`, "/v1/bookings?status=pending": `"calendar_id":"fittings"`,
	} {
		answer, err := shop.NewClient(examples[0][1]).Do(t.Context(), shop.Request{Method: http.MethodGet, Path: path})
		if err != nil || !strings.Contains(answer.Body, want) {
			t.Errorf("%s: got %v, %v; want %s in it", path, answer, err, want)
		}
	}
	sale := regexp.MustCompile(`(?m)^'.*' load .*$`).FindString(out)
	must.Exit(t, exec.CommandContext(t.Context(), "sh", "-c", sale+" --buyers 20"), 0)

	interrupt(t, cmd, 0)
	pids := regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(out, -1)
	if len(pids) != replicaCount {
		t.Fatalf("found %d replicas in\n%s", len(pids), out)
	}
	for _, match := range pids {
		pid, err := strconv.Atoi(match[1])
		if err == nil {
			err = syscall.Kill(pid, 0)
		}
		if !errors.Is(err, syscall.ESRCH) {
			t.Errorf("replica %s is still there (%v)", match[1], err)
		}
	}
}

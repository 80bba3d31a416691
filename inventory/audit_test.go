package main

import (
	"context"
	"database/sql"
	"io"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

// execute runs the program in this process, and returns its standard output.
func execute(ctx context.Context, stderr io.Writer, args ...string) (string, error) {
	var out strings.Builder
	cmd := rootCommand()
	cmd.SetOut(&out)
	cmd.SetErr(stderr)
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(ctx)
	return out.String(), err
}

func TestAuditFailsOnAViolationOrAMissingDatabase(t *testing.T) {
	db := database{dataDir: t.TempDir()}
	run := func(subcommand string) (string, error) {
		return execute(t.Context(), t.Output(), subcommand, "--data-dir", db.dataDir)
	}
	_, err := run("audit")
	must.Fail(t, "with no database", err, "--data-dir")
	_, err = run("migrate")
	must.OK(t, err)
	if out, err := run("audit"); err != nil || !strings.Contains(out, "clean") {
		t.Errorf("with an empty one: got %q, %v", out, err)
	}

	raw, err := sql.Open("sqlite", db.defaultFile())
	must.OK(t, err)
	defer raw.Close()
	_, err = raw.ExecContext(t.Context(), "INSERT INTO resources (name, revision, fence, version, stock, held, sold, settings, created_ms) VALUES ('product/a', 1, 1, 0, 5, 0, 0, '{}', 0)")
	must.OK(t, err)
	if out, err := run("audit"); err == nil || !strings.Contains(out, `product "a": units_not_conserved`) {
		t.Errorf("with stock from nowhere: got %q, %v", out, err)
	}

	_, err = raw.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
		INSERT INTO ledger (resource, version, at_ms, entries, fence) SELECT 'product/' || i, 1, 0, '[["created"]]', 1 FROM n`)
	must.OK(t, err)
	out, err := run("audit")
	must.Fail(t, "with too many violations", err)
	must.Contain(t, "the output", out, "stopped at 1000 violations")
}

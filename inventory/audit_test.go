package main

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestAuditFailsOnAViolationOrAMissingDatabase(t *testing.T) {
	db := database{dataDir: t.TempDir()}
	run := func(subcommand string) (string, error) {
		var out strings.Builder
		cmd := rootCommand()
		cmd.SetOut(&out)
		cmd.SetArgs([]string{subcommand, "--data-dir", db.dataDir})
		err := cmd.ExecuteContext(t.Context())
		return out.String(), err
	}
	if _, err := run("audit"); err == nil || !strings.Contains(err.Error(), "--data-dir") {
		t.Errorf("with no database: got %v", err)
	}
	if _, err := run("migrate"); err != nil {
		t.Fatal(err)
	}
	if out, err := run("audit"); err != nil || !strings.Contains(out, "clean") {
		t.Errorf("with an empty one: got %q, %v", out, err)
	}

	raw, err := sql.Open("sqlite", db.defaultFile())
	must.OK(t, err)
	defer raw.Close()
	if _, err := raw.ExecContext(t.Context(), "INSERT INTO resources VALUES ('product/a', 1, 1, 0, 5, 0, 0, '{}', 0, 0)"); err != nil {
		t.Fatal(err)
	}
	if out, err := run("audit"); err == nil || !strings.Contains(out, `product "a": units_not_conserved`) {
		t.Errorf("with stock from nowhere: got %q, %v", out, err)
	}
}

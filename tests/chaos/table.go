package main

import (
	"fmt"
	"io"
	"time"
)

const (
	columns       = "%-35s %10v %8v %11v %10v  %s\n"
	maxComplaints = 5 // the rest are in the round's directory
)

// A table prints each round as it ends, and then their sum.
type table struct {
	out                                             io.Writer
	rounds, failed, operations, unknown, violations int
	controls, caught                                int
}

func (t *table) header(seed uint64) {
	fmt.Fprintf(t.out, "\n"+columns, fmt.Sprintf("SEED=%d", seed), "operations", "unknown", "violations", "recovery", "verdict")
}

func (t *table) add(r result) {
	t.rounds++
	t.operations += r.Operations
	t.unknown += r.Unknown
	if r.mustBreak == "" {
		t.violations += len(r.Violations)
	} else {
		t.controls++
	}
	verdict := "ok"
	switch {
	case !r.passed():
		t.failed++
		verdict = "FAILED, see " + r.saved
	case r.mustBreak != "":
		t.caught++
		verdict = "caught: " + string(r.mustBreak)
	case r.measured != "":
		verdict = "ok: " + r.measured
	}
	recovery := "none"
	if r.Recovery > 0 {
		recovery = fmt.Sprintf("%.2f s", r.Recovery.Seconds())
	}
	fmt.Fprintf(t.out, columns, r.scenario, r.Operations, r.Unknown, len(r.Violations), recovery, verdict)
	if !r.passed() {
		complaints := r.complaints()
		for _, line := range complaints[:min(len(complaints), maxComplaints)] {
			fmt.Fprintln(t.out, "    "+line)
		}
	}
}

func (t *table) footer(took time.Duration) {
	fmt.Fprintf(t.out, "\n%d rounds in %v, of which %d failed: %d operations, %d unknown outcomes, %d violations, and %d of %d controls caught.\n",
		t.rounds, took.Round(time.Second), t.failed, t.operations, t.unknown, t.violations, t.caught, t.controls)
}

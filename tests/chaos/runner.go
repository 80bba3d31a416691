package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/check"
)

// A runner plays rounds on one rig, and replaces that after a failure or for another topology.
type runner struct {
	timed     bool   // enforce the promises of speed, which a busy machine cannot keep
	artifacts string // the directory for what failed rounds leave

	rig *rig.Rig
}

// A result is the verdict on a round.
type result struct {
	scenario
	check.Report
	measured string
	err      error  // why the round did not run its course
	saved    string // the directory of a failed round
}

func (r result) passed() bool {
	if r.mustBreak != "" {
		return r.err == nil && r.Broke(r.mustBreak)
	}
	return r.err == nil && len(r.Violations) == 0
}

// complaints returns a line for each thing that was wrong with a failed round.
func (r result) complaints() (lines []string) {
	if r.err != nil {
		lines = strings.Split(r.err.Error(), "\n")
	}
	if r.mustBreak != "" && !r.Broke(r.mustBreak) {
		lines = append(lines, fmt.Sprintf("the control got past the check for %q", r.mustBreak))
	}
	for _, v := range r.Violations {
		lines = append(lines, v.String())
	}
	return lines
}

// run plays and judges one round. The error is the runner's own, and ends the run.
func (r *runner) run(ctx context.Context, s scenario, seed uint64) (res result, err error) {
	if r.rig == nil || r.rig.Topology != s.setup.Topology {
		if err := r.close(); err != nil {
			return res, err
		}
		if r.rig, err = rig.New(ctx, s.setup.Topology); err != nil {
			return res, err
		}
	}
	round := &round{Rig: r.rig, timed: r.timed, rand: s.choices(seed)}
	history, err := round.play(ctx, s)
	if ctx.Err() != nil {
		return res, ctx.Err()
	}
	res = result{scenario: s, measured: round.measured, err: err}
	if history != nil {
		if !r.timed {
			round.promised.AnswerWithin = 0
		}
		res.Report = history.Check(round.promised)
	}
	if res.passed() {
		return res, nil
	}
	res.saved = filepath.Join(r.artifacts, fmt.Sprintf("%d-%s", seed, strings.ReplaceAll(s.String(), "/", "-")))
	err = save(res, round, history)
	res.err = errors.Join(res.err, r.close())
	return res, err
}

func save(res result, round *round, history *check.History) error {
	if err := errors.Join(os.RemoveAll(res.saved), os.MkdirAll(res.saved, 0o750)); err != nil {
		return err
	}
	write := func(name string, lines []string) error {
		return os.WriteFile(filepath.Join(res.saved, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
	}
	err := errors.Join(write("verdict.txt", res.complaints()), write("timeline.txt", round.timeline), round.SaveLogs(res.saved))
	if history != nil {
		err = errors.Join(err, history.Save(res.saved))
	}
	return err
}

// close reports the processes that crashed.
func (r *runner) close() error {
	if r.rig == nil {
		return nil
	}
	defer func() { r.rig = nil }()
	return r.rig.Close()
}

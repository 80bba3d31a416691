package main

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/must"
)

func TestASeedRepeatsItsSchedule(t *testing.T) {
	describe := func(seed uint64) (text string) {
		for _, s := range schedule(scenarios(regexp.MustCompile("")), seed) {
			text += fmt.Sprintln(s, s.choices(seed).Uint64())
		}
		return text
	}
	first, again, other := describe(1), describe(1), describe(2)
	if first != again || first == other {
		t.Errorf("seed 1 gave\n%s\nand then\n%s\nand seed 2 gave\n%s", first, again, other)
	}
}

func TestAControlPassesOnlyByBreakingItsRule(t *testing.T) {
	broke := func(rule check.Rule) check.Report { return check.Report{Violations: []check.Violation{{Rule: rule}}} }
	control := scenario{mustBreak: check.LostUpdate}
	for name, c := range map[string]struct {
		result
		want bool
	}{
		"a clean round":            {result{}, true},
		"a round with a violation": {result{Report: broke(check.Oversold)}, false},
		"a round cut short":        {result{err: errors.New("no rig")}, false},
		"a caught control":         {result{scenario: control, Report: broke(check.LostUpdate)}, true},
		"a clean control":          {result{scenario: control}, false},
		"a control, another rule":  {result{scenario: control, Report: broke(check.ThinTraffic)}, false},
		"a control cut short":      {result{scenario: control, Report: broke(check.LostUpdate), err: errors.New("no rig")}, false},
	} {
		must.Equal(t, name+" passed", c.passed(), c.want)
	}
}

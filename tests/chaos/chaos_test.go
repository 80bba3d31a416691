//go:build !short

package main

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// A sample of `make chaos`. It wants sales to resume, but not by any time.
const sample = `^(redis/(kill-in-transaction|freeze-loaded|force-released|commit-reply-dropped|hub-killed|upgrade|control-unsafe-unfenced|control-follow-ids)|etcd/(kill-committed|freeze-in-transaction|counter-freeze)|mysql/freeze-loaded|queue/freeze-committed)$`

func TestFaultsBreakNoPromiseAndTheControlIsCaught(t *testing.T) {
	r, seed := newRunner(t, filepath.Join("..", "..", "chaos-failures")), rand.Uint64N(1_000_000)
	for _, s := range schedule(scenarios(regexp.MustCompile(sample)), seed) {
		t.Run(s.String(), func(t *testing.T) {
			res, err := r.run(t.Context(), s, seed)
			must.OK(t, err)
			if !res.passed() {
				t.Errorf("with SEED=%d, saved in %s:\n%s", seed, res.saved, strings.Join(res.complaints(), "\n"))
			}
		})
	}
}

func TestAFaultThatMissesFailsItsRoundAndLeavesEvidence(t *testing.T) {
	s := scenarios(regexp.MustCompile("^redis/force-released$"))[0]
	s.fault = func(ctx context.Context, r *round) error {
		_, err := r.strike(ctx, cluster.Loaded, func(h holder) error { return r.wantDeposed(ctx, h) })
		return err
	}
	res, err := newRunner(t, t.TempDir()).run(t.Context(), s, 1)
	must.OK(t, err)
	if res.passed() || !res.Broke(check.FaultMissed) {
		t.Fatalf("the complaints are %q, want %q", res.complaints(), check.FaultMissed)
	}
	for _, pattern := range []string{"verdict.txt", "timeline.txt", "history.json", "inventory-*.log", "redis-*.log"} {
		if found, _ := filepath.Glob(filepath.Join(res.saved, pattern)); found == nil {
			t.Errorf("%s was not saved", pattern)
		}
	}
}

func TestOnlyTheChaosBuildHasFailpoints(t *testing.T) {
	for want, build := range map[bool]func() (string, error){false: cluster.InventoryBinary, true: cluster.FailpointsBinary} {
		path := must.Get(build())
		must.Equal(t, path+" looks for traps", strings.Contains(must.Read(t, path), "LOCKSTOCK_FAILPOINTS"), want)
	}
}

func newRunner(t *testing.T, artifacts string) *runner {
	r := &runner{artifacts: artifacts}
	t.Cleanup(func() { must.OK(t, r.close()) })
	return r
}

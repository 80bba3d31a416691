package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// Save writes history.json into a directory, with porcupine's picture of each
// stock and slot, and of each user's allowance that broke a rule.
func (h *History) Save(dir string) error {
	text, err := json.MarshalIndent(h, "", "\t")
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	errs := []error{os.WriteFile(filepath.Join(dir, "history.json"), text, 0o644)}
	settled, _ := h.settle(new(Report))
	calls := h.withExpiries(settled)
	for _, res := range h.Resources {
		if res.Stampeded {
			continue // no search would end
		}
		for _, s := range res.supplies(calls) {
			result, info := porcupine.CheckOperationsVerbose(s.model(), inLanes(s.timeline(true)), searchTimeout)
			if result == porcupine.Ok && s.overdrawn == LimitPassed {
				continue
			}
			path := filepath.Join(dir, strings.NewReplacer("/", "-", " ", "-").Replace(s.name)+".html")
			errs = append(errs, porcupine.VisualizePath(s.model(), info, path))
		}
	}
	return errors.Join(errs...)
}

// inLanes gives operations that overlap different rows of the picture.
func inLanes(ops []porcupine.Operation) []porcupine.Operation {
	slices.SortFunc(ops, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i, op := range ops {
		lane := slices.IndexFunc(busyUntil, func(end int64) bool { return end < op.Call })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		ops[i].ClientId, busyUntil[lane] = lane, op.Return
	}
	return ops
}

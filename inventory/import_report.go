package main

import (
	"fmt"
	"io"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/importer"
	"github.com/lockstock/lockstock/inventory/internal/importer/catalog"
)

func printNotes(w io.Writer, kind string, notes catalog.Notes) {
	for _, note := range notes.First {
		fmt.Fprintf(w, "%s: %s\n", kind, note)
	}
	if more := notes.Count - len(notes.First); more > 0 {
		fmt.Fprintf(w, "%s: and %d more\n", kind, more)
	}
}

func printChanges(w io.Writer, steps []importer.Step) {
	for _, s := range steps {
		switch s.Action {
		case importer.Create:
			fmt.Fprintf(w, "create %q named %q with stock %d\n", s.ID, s.Name, s.Stock)
		case importer.Update:
			fmt.Fprintf(w, "update %q from stock %d to %d\n", s.ID, s.Was, s.Stock)
		default:
		}
	}
}

func printSummary(w io.Writer, found *catalog.Catalog, steps []importer.Step, dryRun bool) {
	n := map[importer.Action]int{}
	for _, s := range steps {
		n[s.Action]++
	}
	if dryRun {
		fmt.Fprintln(w, "This is a dry run, so nothing was written. A real run would end with:")
	}
	fmt.Fprintf(w, "%d created, %d updated, %d unchanged, %d in conflict, %d skipped as untracked, %d warned, %d invalid\n",
		n[importer.Create], n[importer.Update], n[importer.Unchanged]+n[importer.Keep], n[importer.Conflict],
		found.Untracked, found.Warnings.Count, found.Invalid.Count)
	if kept := n[importer.Keep]; kept > 0 {
		fmt.Fprintf(w, "The file has another stock for %d of the unchanged; --update-stock would set it.\n", kept)
	}
}

// reportConflicts returns an error if there are any.
func reportConflicts(w io.Writer, steps []importer.Step, asOf time.Time) error {
	var conflicts catalog.Notes
	for _, s := range steps {
		if s.Action == importer.Conflict {
			conflicts.Add(s.Line, "%q was ordered or changed after %s, so its stock is not set to %d", s.ID, asOf.Format(time.RFC3339), s.Stock)
		}
	}
	if printNotes(w, "conflict", conflicts); conflicts.Count == 0 {
		return nil
	}
	return fmt.Errorf("the file is out of date for %d of its products: export it again or, if its counts are right, give --update-stock --as-of now", conflicts.Count)
}

func count(steps []importer.Step, matches func(importer.Step) bool) (n int) {
	for _, s := range steps {
		if matches(s) {
			n++
		}
	}
	return n
}

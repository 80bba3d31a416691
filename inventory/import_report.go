package main

import (
	"fmt"
	"io"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/importer"
	"github.com/lockstock/lockstock/inventory/internal/importer/catalog"
	"github.com/lockstock/lockstock/pkg/inventoryclient"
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
		switch {
		case s.Action == importer.Create:
			fmt.Fprintf(w, "create %q named %q with stock %d\n", s.ID, s.Name, s.Stock)
		case s.Action == importer.Update:
			fmt.Fprintf(w, "update %q from stock %d to %d\n", s.ID, s.Before.Stock, s.Stock)
		case s.Action != importer.Count:
		case s.Unforeseen != "":
			fmt.Fprintf(w, "count %q as %d on hand: it %s, so only a real run can tell its stock\n", s.ID, s.Stock, s.Unforeseen)
		case s.After.Stock != s.Before.Stock, s.After.Shortfall != s.Before.Shortfall:
			fmt.Fprintf(w, "count %q as %d on hand: from %s to %s\n", s.ID, s.Stock, describeStock(s.Before), describeStock(s.After))
		}
	}
}

func describeStock(c inventoryclient.Counts) string {
	if c.Shortfall > 0 {
		return fmt.Sprint("a shortfall of ", c.Shortfall)
	}
	return fmt.Sprint("stock ", c.Stock)
}

func printSummary(w io.Writer, im importer.Importer, found *catalog.Catalog, steps []importer.Step) {
	n := map[importer.Action]int{}
	for _, s := range steps {
		n[s.Action]++
	}
	existing := fmt.Sprintf("%d updated, %d unchanged", n[importer.Update], n[importer.Unchanged]+n[importer.Confirm]+n[importer.Keep])
	if im.OnHand { // an answer does not say whether the count or a buyer changed a product
		existing = fmt.Sprintf("%d counted (%d short), %d stale", n[importer.Count]+n[importer.Unchanged], count(steps, isShort), n[importer.Stale])
	}
	if im.DryRun && im.OnHand {
		fmt.Fprintln(w, "This is a dry run, so nothing was written. It cannot see every later count, so a real run may find more that are stale or short than:")
	} else if im.DryRun {
		fmt.Fprintln(w, "This is a dry run, so nothing was written. A real run would end with:")
	}
	fmt.Fprintf(w, "%d created, %s, %d in conflict, %d skipped as untracked, %d warned, %d invalid\n",
		n[importer.Create], existing, n[importer.Conflict], found.Untracked, found.Warnings.Count, found.Invalid.Count)
	if kept := n[importer.Keep]; kept > 0 {
		fmt.Fprintf(w, "The file has another stock for %d of the unchanged; --update-stock would set it.\n", kept)
	}
}

func isShort(s importer.Step) bool { return s.After.Shortfall > 0 }

// reportTrouble returns an error if any of the file's numbers was not taken. One that shows a
// shortfall was.
func reportTrouble(w io.Writer, im importer.Importer, steps []importer.Step) error {
	var short, stale, conflicts catalog.Notes
	asOf := im.AsOf.Format(time.RFC3339)
	for _, s := range steps {
		switch {
		case s.Action == importer.Conflict:
			conflicts.Add(s.Line, "%q %s, so the file's %d is not taken", s.ID, s.Why, s.Stock)
		case s.Action == importer.Stale:
			stale.Add(s.Line, "%q was counted, set or created after %s, so the file's older count of %d is not taken", s.ID, asOf, s.Stock)
		case isShort(s):
			short.Add(s.Line, "%q has %d fewer than buyers hold or have bought, so none is on sale until a delivery or a cancellation makes that up", s.ID, s.After.Shortfall)
		}
	}
	printNotes(w, "shortfall", short)
	printNotes(w, "stale", stale)
	printNotes(w, "conflict", conflicts)
	switch left := stale.Count + conflicts.Count; {
	case left == 0:
		return nil
	case im.OnHand:
		return fmt.Errorf("the count of %d of the file's products is not taken: check that it is the latest file, and that --as-of is its time", left)
	case !im.Dated:
		return fmt.Errorf("the file may be out of date for %d of its products: give the time of its counts with --as-of TIME, "+
			"or --as-of now if they are right as they are; during a sale, import the units on hand with --on-hand --as-of TIME", left)
	default:
		return fmt.Errorf("the file may be out of date for %d of its products: export it again or, during a sale, import the units on hand with --update-stock --on-hand", left)
	}
}

func count(steps []importer.Step, matches func(importer.Step) bool) (n int) {
	for _, s := range steps {
		if matches(s) {
			n++
		}
	}
	return n
}

//go:build !short

package console

import (
	"database/sql"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/lockstock/lockstock/tests/must"
)

func TestAServiceThatHangsOrDiesIsNotShownAsLive(t *testing.T) {
	s := newSite(t, 1, "--strategy", "optimistic")
	s.addClinic(1)
	products, reviews := open(t, s.replicas[0], ""), open(t, s.replicas[0], "#reviews")
	products.sees(".empty p", "The optimistic strategy takes no distributed locks.")
	products.sees(cell("kettle", "Available"), "100")
	reviews.sees(".empty strong", "Nothing awaits review")
	// A busy machine runs timers late. So the 3 s are not timed: a timer of over 1.5 s never runs, and a poll sets two.
	for _, b := range []browser{products, reviews} {
		b.run(`const real = setTimeout;
			window.setTimeout = (f, ms) => real(ms > 1500 ? () => {} : f, ms);
			dispatchEvent(new Event("changed"))`)
		b.sees("#link", "Live")
	}

	must.OK(t, s.replicas[0].Freeze())
	for _, b := range []browser{products, reviews} {
		b.sees("#link", "Out of date")
		b.reads(".problem", "slow to answer")
	}
	products.sees(".stale "+cell("kettle", "Available"), "100")
	must.OK(t, s.replicas[0].Thaw())
	products.sees("#link", "Live")

	s.replicas[0].Kill()
	products.sees("#link", "Offline")
	must.OK(t, s.replicas[0].Start(t.Context()))
	products.sees("#link", "Live")
	products.counts(".stale, .problem", 0)
}

func TestTheAuditSpeaksInWordsAndSaysWhenItStopped(t *testing.T) {
	s := newSite(t, 1)
	db, err := sql.Open("sqlite", "file:"+s.dir+"/inventory.db?_pragma=busy_timeout(60000)")
	must.OK(t, err)
	defer db.Close()
	b := open(t, s.replicas[0], "#audit")
	auditAfter := func(damage string) {
		t.Helper()
		_, err := db.ExecContext(t.Context(), damage)
		must.OK(t, err)
		b.press("main button.primary")
	}

	auditAfter("UPDATE resources SET stock = 99")
	b.reads(".problem", "The audit found 2 problems.")
	b.sees("tbody a", "kettle")
	b.await(`!/[{}_]/.test(document.querySelector("tbody").innerText)`)

	auditAfter(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1001)
		INSERT INTO ledger (resource, version, at_ms, entries, fence) SELECT 'product/gone-' || i, version, at_ms, entries, fence FROM n, ledger`)
	b.reads(".problem", "The audit stopped at 1,000 problems, and there are more.")
}

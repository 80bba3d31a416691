//go:build !short

package release

import (
	"database/sql"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
)

// The release writes its data anew in each run. A fixture would not last, because
// answers are pruned after a day, holds expire and booked dates pass.

func TestASQLiteDirectoryOfTheReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c, flags := cluster.ForTest(t), []string{"--data-dir=" + dir}
	past := liveOnTheRelease(t, c, openSQLite(t, dir), flags)
	past.upgrade(t, c, flags)
}

func TestAMySQLDumpOfTheReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		locks := t.TempDir()
		c := cluster.ForTest(t)
		server, err := c.SQL(t.Context(), flavor)
		must.OK(t, err)
		newDatabase := func() (*sql.DB, []string) {
			dsn, err := server.NewDatabase(t.Context())
			must.OK(t, err)
			return open(t, "mysql", dsn), []string{"--db-driver=mysql", "--db-dsn=" + dsn, "--lock-backend=file", "--data-dir=" + locks}
		}

		original, flags := newDatabase()
		past := liveOnTheRelease(t, c, original, flags)
		restored, flags := newDatabase()
		for _, statement := range dump(t, original) {
			_, err := restored.ExecContext(t.Context(), statement)
			must.OK(t, err)
		}
		past.upgrade(t, c, flags)
	})
}

func open(tb testing.TB, driver, dsn string) *sql.DB {
	db, err := sql.Open(driver, dsn)
	must.OK(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db
}

func openSQLite(tb testing.TB, dir string) *sql.DB {
	return open(tb, "sqlite", "file:"+filepath.Join(dir, "inventory.db")+"?_pragma=busy_timeout(60000)")
}

// A past is what the release was told, and what it last showed.
type past struct {
	*history
	pages map[string]string
}

func liveOnTheRelease(t *testing.T, c *cluster.Cluster, db *sql.DB, flags []string) past {
	released := start(t, c.ReleasedInventory, flags...)
	h := writeHistory(call(t, released), "old")

	// The release takes details of any depth, and no later limit may hide them.
	h.create("bookings", book, "%s", place("cat", h.day, "early", `"details": `+strings.Repeat("[", 8<<10)+strings.Repeat("]", 8<<10)))

	// A fence from another lock store makes the next sale a takeover.
	_, err := db.ExecContext(t.Context(), "UPDATE resources SET fence = 1 << 52 WHERE name = 'product/old-lamp'")
	must.OK(t, err)
	h.create("orders", order, `{%s}`, oneLamp)

	for _, table := range []string{"resources", "ledger", "orders", "holds", "claims", "bookings", "answers", "takeovers"} {
		var rows int
		if must.OK(t, db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM "+table).Scan(&rows)); rows == 0 {
			t.Fatalf("the history left nothing in %s", table)
		}
	}
	pages := h.read(h.paths)
	released.Kill() // which leaves SQLite's last commits in its log
	return past{h, pages}
}

// upgrade starts today's program on the release's data, and then the release beside it,
// as in a roll or a roll back.
func (p past) upgrade(t *testing.T, c *cluster.Cluster, flags []string) {
	upgraded := start(t, c.Inventory, flags...)
	today := call(t, upgraded)
	today.audit()
	for i, req := range p.changes {
		same(t, req, p.answers[i], today.replay(req))
	}
	today.shows(p.pages)
	p.resume(today)
	today.audit()

	rolledBack := start(t, c.ReleasedInventory, flags...)
	released := call(t, rolledBack)
	mixed := writeHistory(call(t, rolledBack, upgraded), "mixed")
	mixed.resume(released)
	for i, req := range mixed.changes {
		answer := today.replay(req)
		same(t, req, mixed.answers[i], answer)
		same(t, req, released.replay(req), answer)
	}
	today.shows(released.read(slices.Concat(p.paths, mixed.paths)))
	today.audit()
	released.audit()
}

// read returns the body at each path, and at each further page of a list.
func (c caller) read(paths []string) map[string]string {
	pages := map[string]string{}
	for _, first := range paths {
		for path := first; ; {
			var page struct {
				Next string `json:"next_cursor"`
			}
			answer := c.get(path)
			must.OK(c.t, answer.Decode(http.StatusOK, &page))
			if pages[path] = answer.Body; page.Next == "" {
				break
			}
			path = first + "&cursor=" + url.QueryEscape(page.Next)
		}
	}
	return pages
}

func (c caller) shows(pages map[string]string) {
	c.t.Helper()
	for path, before := range pages {
		if losses := lost(c.t, before, c.get(path).Body); losses != nil {
			c.t.Errorf("GET %s:\n%s", path, strings.Join(losses, "\n"))
		}
	}
}

func (c caller) replay(req shop.Request) shop.Answer {
	c.t.Helper()
	answer := c.do(req)
	if !answer.Replayed {
		c.t.Errorf("%s %s %.200s was not replayed, and got %v", req.Method, req.Path, req.Body, answer)
	}
	return answer
}

func same(t *testing.T, req shop.Request, before, after shop.Answer) {
	t.Helper()
	if losses := lost(t, before.Body, after.Body); losses != nil || before.Status != after.Status {
		t.Errorf("%s %s %.200s got %d and then %d:\n%s", req.Method, req.Path, req.Body, before.Status, after.Status, strings.Join(losses, "\n"))
	}
}

func (c caller) audit() {
	c.t.Helper()
	if audit, err := c.client.Audit(c.t.Context()); err != nil || !audit.OK {
		c.t.Errorf("the audit found %+v (%v)", audit, err)
	}
}

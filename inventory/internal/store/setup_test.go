package store_test

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// A database is new and empty.
type database struct {
	driver string
	open   func() (*store.Store, error)
	dsn    string // of MySQL, with no parameters
}

var engines = map[string]func(testing.TB) database{
	"sqlite": func(t testing.TB) database {
		t.Helper()
		path := filepath.Join(t.TempDir(), "odd ?#% name", "shop.db")
		return database{driver: "sqlite", open: func() (*store.Store, error) { return store.OpenSQLite(t.Context(), path) }}
	},
}

func eachDatabase(t *testing.T, test func(*testing.T, database)) {
	t.Helper()
	t.Parallel()
	for name, newDatabase := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t))
		})
	}
}

func eachStore(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Helper()
	eachDatabase(t, func(t *testing.T, db database) { test(t, db.mustOpen(t)) })
}

func (db database) mustOpen(t testing.TB) *store.Store {
	t.Helper()
	s, err := db.open()
	must.OK(t, err)
	return must.CloseLater(t, s)
}

func create(id string, units int64) stock.Command {
	return stock.CreateGoods{Resource: stock.KindProduct.Resource(id), Settings: stock.Settings{Published: true}, Stock: units}
}

func buy(id string, units int64) stock.PlaceOrder {
	return stock.PlaceOrder{ID: newID(), Lines: []stock.Line{{ProductID: id, Quantity: units}}}
}

func request(t testing.TB, key string, cmd stock.Command) stock.Request {
	t.Helper()
	req, err := format.NewRequest(key, "test", cmd)
	must.OK(t, err)
	return req
}

// decide returns the write of a batch of commands, under new keys and fence 1.
func decide(t testing.TB, s *store.Store, commands ...stock.Command) store.Write {
	t.Helper()
	var requests []stock.Request
	for _, cmd := range commands {
		requests = append(requests, request(t, rand.Text(), cmd))
	}
	return decideRequests(t, s, requests...)
}

func decideRequests(t testing.TB, s *store.Store, requests ...stock.Request) store.Write {
	t.Helper()
	for i := range requests {
		must.OK(t, s.Locate(t.Context(), &requests[i].Needs))
	}
	loaded, err := s.Load(t.Context(), store.Batch{Requests: requests})
	must.OK(t, err)
	_, changes := stock.Decide(loaded.State, requests)
	return store.Write{Loaded: loaded, Changes: changes, Fence: 1}
}

func run(t testing.TB, s *store.Store, commands ...stock.Command) {
	t.Helper()
	must.OK(t, s.Commit(t.Context(), decide(t, s, commands...)))
}

// wantCounts also wants a clean audit.
func wantCounts(t testing.TB, s *store.Store, id string, want stock.Counts) {
	t.Helper()
	if p, err := s.Goods(t.Context(), stock.KindProduct.Resource(id)); err != nil || p.Counts != want {
		t.Errorf("product %q has %+v (%v), want %+v", id, p.Counts, err, want)
	}
	if violations, err := s.Audit(t.Context()); err != nil || len(violations) > 0 {
		t.Errorf("audit: %v, %v", violations, err)
	}
}

func zone(t testing.TB, name string) stock.Zone {
	t.Helper()
	z, err := format.ParseZone(name)
	must.OK(t, err)
	return z
}

// exec changes the database behind the store's back.
func exec(t testing.TB, s *store.Store, query string, args ...any) {
	t.Helper()
	_, err := store.DB(s).ExecContext(t.Context(), query, args...)
	must.OK(t, err)
}

func queryText(t testing.TB, s *store.Store, query string) (text string) {
	t.Helper()
	must.OK(t, store.DB(s).QueryRowContext(t.Context(), query).Scan(&text))
	return text
}

// answer commits one command, and returns the code of its refusal or else the status of its record.
func answer(t testing.TB, s *store.Store, cmd stock.Command) string {
	t.Helper()
	w := decide(t, s, cmd)
	must.OK(t, s.Commit(t.Context(), w))
	return summary(stock.Reply{Outcome: w.Changes.Answers[0].Outcome})
}

func wantAnswer(t testing.TB, s *store.Store, cmd stock.Command, want string) {
	t.Helper()
	must.Equal(t, fmt.Sprintf("%T%+[1]v", cmd), answer(t, s, cmd), want)
}

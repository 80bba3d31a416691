package api_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/api"
	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
	"github.com/lockstock/lockstock/tests/must"
)

// A shop is the service on SQLite, with 10 units of product a.
type shop struct {
	api.Service
	t       *testing.T
	path    string // of the database
	locker  *lock.Locker
	handler http.Handler
}

func newShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "shop.db")
	db, err := store.OpenSQLite(t.Context(), path)
	must.OK(t, err)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	s := &shop{t: t, path: path, locker: must.CloseLater(t, lock.New(memlock.New(), lock.Options{}))}
	writer := engine.New(engine.Config{Store: must.CloseLater(t, db), Guard: engine.Locks(s.locker), Limits: engine.Limits{BatchMax: 10, QueueMax: 10}, Log: log})
	s.Service = api.Service{
		Engine: writer, Store: db, Ready: db.Ping, Timeout: time.Minute, HoldMax: time.Hour,
		MaxRequests: 100, StoreUp: context.Background, Feed: feed.New(db), Closing: t.Context(),
	}
	s.restart()
	t.Cleanup(writer.Close)
	s.do("POST /v1/products", `{"id":"a","name":"Kettle","stock":10}`).want(201)
	return s
}

// restart applies changes to the service's settings.
func (s *shop) restart() {
	s.Front = httpapi.NewFront("inventory", slog.New(slog.NewTextHandler(s.t.Output(), nil)))
	s.handler = s.Handler()
}

// damage changes the database behind the service's back.
func (s *shop) damage(statement string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", s.path)
	if err == nil {
		_, err = db.ExecContext(s.t.Context(), statement)
		err = errors.Join(err, db.Close())
	}
	must.OK(s.t, err)
}

type response struct {
	*httptest.ResponseRecorder
	t       *testing.T
	request string
}

// do sends "METHOD /path" with a body, and headers as names and values in turn.
func (s *shop) do(route, body string, headers ...string) response {
	method, target, _ := strings.Cut(route, " ")
	req := httptest.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res := response{httptest.NewRecorder(), s.t, route + " " + body}
	s.handler.ServeHTTP(res, req)
	return res
}

// want checks the status, and that the body has each fragment.
func (r response) want(status int, fragments ...string) response {
	r.t.Helper()
	if r.Code != status || !must.HasAll(r.Body.String(), fragments...) {
		r.t.Errorf("%.200s\n got %d %.600s\nwant %d with %q", r.request, r.Code, r.Body, status, fragments)
	}
	if got := r.Header().Get("Content-Type"); status >= 400 && got != "application/problem+json" {
		r.t.Errorf("%.200s: Content-Type is %q", r.request, got)
	}
	return r
}

func (r response) wantHeader(name, want string) response {
	r.t.Helper()
	must.Equal(r.t, fmt.Sprintf("%.200s: %s", r.request, name), r.Header().Get(name), want)
	return r
}

// field returns a top-level string of the body.
func (r response) field(name string) (value string) {
	r.t.Helper()
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(r.Body.Bytes(), &fields), json.Unmarshal(fields[name], &value)); err != nil {
		r.t.Fatalf("%s in %s: %v", name, r.Body, err)
	}
	return value
}

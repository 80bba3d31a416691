package inventoryclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

// follow returns a function that gives what Follow yields next, and false after the last.
func follow(ctx context.Context, t *testing.T, client *inventory.Client, q inventory.EventQuery) func() (inventory.Event, error, bool) {
	ctx, cancel := context.WithTimeout(ctx, must.Patience)
	next, stop := iter.Pull2(client.Follow(ctx, q))
	t.Cleanup(func() { cancel(); stop() })
	return next
}

func TestAPageOfEventsHasItsDataAndACursor(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	order := must.Get(client.PlaceOrder(ctx, inventory.NewOrder{Items: oneUnit.Items, Reference: "R1", HoldSeconds: 60}))
	first := must.Get(client.Events(ctx, inventory.EventQuery{Limit: 1}))
	want(t, len(first.Events), 1)
	want(t, first.Events[0].Type, "product.created")

	for _, q := range []inventory.EventQuery{{After: first.NextCursor}, {Types: []string{"order.*", "claim.held"}}} {
		held := must.Get(client.Events(ctx, q)).Events[0]
		want(t, held.Type+" "+held.Subject, "order.held "+order.ID)
		must.Match(t, "its data", held.Data, inventory.EventData{
			Reference: "R1", Status: inventory.Held, Items: order.Items,
			Counts: []inventory.Tally{{ID: oddID, Counts: inventory.Counts{Stock: 999, Held: 1}, Version: 2}},
		})
		must.Match(t, "the page after it", must.Get(client.Events(ctx, inventory.EventQuery{After: held.Cursor})),
			&inventory.EventPage{Events: []inventory.Event{}, NextCursor: held.Cursor})
	}
}

func TestAWaitForEventsMayOutlastTheTimeouts(t *testing.T) {
	const timeout = 2 * time.Second
	client := must.Get(inventory.New(inventory.Config{URLs: []string{startShop(t)}, AttemptTimeout: timeout, Timeout: timeout}))
	start, wait := time.Now(), timeout+timeout/4
	page, err := client.Events(t.Context(), inventory.EventQuery{After: inventory.Latest, Wait: wait})
	must.OK(t, err)
	if took := time.Since(start); len(page.Events) > 0 || took < wait {
		t.Errorf("got %d events after %v, want none after %v", len(page.Events), took, wait)
	}
}

func TestAFollowerMissesNothingWhenItsReplicaFails(t *testing.T) {
	base := startShop(t)
	ctx, direct := t.Context(), connect(base)
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(base)))
	placed := make(chan string, 1)
	dying := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("wait_ms") {
			w.Header().Set("Connection", "close") // or net/http would itself send the next request twice
			proxy.ServeHTTP(w, r)
			return
		}
		placed <- must.Get(direct.PlaceOrder(ctx, oneUnit)).ID
		panic(http.ErrAbortHandler)
	})

	next := follow(ctx, t, connect(base, dying), inventory.EventQuery{After: inventory.Latest}) // it starts at the second URL
	event, err, _ := next()
	must.OK(t, err)
	want(t, event.Subject, <-placed)
	for range 3 {
		order := must.Get(direct.PlaceOrder(ctx, oneUnit))
		event, err, _ = next()
		must.OK(t, err)
		want(t, event.Subject, order.ID)
	}
	want(t, len(placed), 0) // it never went back
}

func TestAFollowerTellsOfAnOutageAndGoesOnAfterIt(t *testing.T) {
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(startShop(t))))
	var up atomic.Bool
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	})
	client := must.Get(inventory.New(inventory.Config{URLs: []string{front}, Timeout: time.Second}))
	ctx, cancel := context.WithCancel(t.Context())
	next := follow(ctx, t, client, inventory.EventQuery{Wait: time.Second})
	_, err, _ := next()
	must.Is(t, err, inventory.ErrUnavailable)

	up.Store(true)
	event, err, _ := next()
	must.OK(t, err)
	want(t, event.Type, "product.created")

	cancel()
	_, err, _ = next()
	must.Is(t, err, context.Canceled)
	_, _, more := next()
	want(t, more, false)
}

func TestAFollowerStopsAtACursorThatHasExpired(t *testing.T) {
	const foreign = "1-0000000000000007"
	next := follow(t.Context(), t, connect(startShop(t)), inventory.EventQuery{After: foreign})
	_, err, _ := next()
	must.Is(t, err, inventory.ErrCursorExpired, foreign, "no longer kept")
	_, _, more := next()
	want(t, more, false)
}

func TestAnEventOfALaterReleaseIsPassedOn(t *testing.T) {
	for _, data := range []string{`{"status":"lost","counts":{"boxes":2}}`, `"text"`, `null`} {
		sent := fmt.Sprintf(`{"type":"parcel.lost","cursor":"c","region":"eu","data":%s}`, data)
		var page inventory.EventPage
		must.OK(t, json.Unmarshal([]byte(`{"events":[`+sent+`]}`), &page))
		must.Match(t, "the events", page.Events, []inventory.Event{{Type: "parcel.lost", Cursor: "c", Raw: []byte(sent)}})
	}
}

func TestAdjustmentsAnswerLineByLine(t *testing.T) {
	ctx, client := t.Context(), connect(startShop(t))
	must.Get(client.PlaceOrder(ctx, inventory.NewOrder{Items: oneUnit.Items, HoldSeconds: 60}))
	by := inventory.Adjustments{Atomic: true, Lines: []inventory.AdjustmentLine{
		{ProductID: oddID, OnHand: new(int64(0)), AsOfVersion: 2}, {ProductID: "nothing", Delta: 1},
	}}
	missing := inventory.AdjustedLine{ProductID: "nothing", Code: inventory.ErrNotFound}

	_, err := client.AdjustMany(ctx, by)
	must.Is(t, err, inventory.ErrNotFound)
	refusal, _ := errors.AsType[*inventory.Error](err)
	must.Match(t, "the atomic lines", refusal.Adjusted, []inventory.AdjustedLine{{ProductID: oddID, Stock: 999, Held: 1, Version: 2}, missing})

	by.Atomic = false
	must.Match(t, "the lines", must.Get(client.AdjustMany(ctx, by)), []inventory.AdjustedLine{{ProductID: oddID, Held: 1, Shortfall: 1, Version: 3}, missing})
	product, last := must.Get(client.Products().Get(ctx, oddID)), all(client.Products().Ledger(ctx, oddID))[2]
	want(t, product.Counts, inventory.Counts{Held: 1, Shortfall: 1})
	want(t, last.Change, inventory.Counts{Stock: -999, Shortfall: 1})
	want(t, product.UpdatedAt, last.At)

	old := inventory.Adjustments{AsOf: time.Now().Add(-time.Hour), Lines: []inventory.AdjustmentLine{{ProductID: oddID, OnHand: new(int64(5))}}}
	want(t, must.Get(client.AdjustMany(ctx, old))[0].Code, inventory.ErrStaleCount)
}

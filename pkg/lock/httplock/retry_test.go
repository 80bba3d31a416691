package httplock_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
)

var badGateway = answer(http.StatusBadGateway, "<html>")

// inTurn answers each request with the next handler, and all the rest with the last.
func inTurn(asked *atomic.Int32, handlers ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(asked.Add(1)), len(handlers))-1](w, r)
	}
}

func TestWaiterAsksAgainForWhatIsLeftOfItsWait(t *testing.T) {
	t.Parallel()
	req := wantsA
	req.Wait = time.Hour
	var asked atomic.Int32
	d := open(t, nil, serve(t, inTurn(&asked, answer(503, `{"code": "unavailable"}`), hangUp, badGateway, func(w http.ResponseWriter, r *http.Request) {
		var got struct {
			Wait int64 `json:"wait_ms"`
		}
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil || got.Wait <= 0 || got.Wait >= req.Wait.Milliseconds() {
			t.Errorf("got %+v, %v, want less than the whole wait", got, err)
		}
		answer(201, granted)(w, r)
	})))

	var notices int
	var lastNotice time.Time
	grant, err := d.Acquire(httplock.OnRetry(t.Context(), func(cause error) {
		wantError(t, cause, lock.ErrUnavailable, "")
		notices, lastNotice = notices+1, time.Now()
	}), req)
	if err != nil || notices != 3 || grant.Start.Before(lastNotice) {
		t.Errorf("got %+v, %v after %d notices, want a grant that starts after the third", grant, err, notices)
	}
}

func TestAskingAgainEndsWithTheWait(t *testing.T) {
	t.Parallel()
	for wait, mostRequests := range map[time.Duration]int32{0: 1, time.Second: 6} {
		var asked atomic.Int32
		req, start := wantsA, time.Now()
		req.Wait = wait
		_, err := open(t, nil, serve(t, inTurn(&asked, badGateway))).Acquire(t.Context(), req)
		wantError(t, err, lock.ErrUnavailable, "502")
		if took := time.Since(start); took < wait || asked.Load() > mostRequests {
			t.Errorf("a wait of %v ended after %v and %d requests", wait, took, asked.Load())
		}
	}
}

func TestOnlyAnEndlessWaitGivesUpOnAURLThatNeverAnswered(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		first http.HandlerFunc // every later answer is a proxy's failure
		wait  time.Duration
		want  error
	}{
		"never answered":   {badGateway, lock.Forever, lock.ErrUnavailable},
		"answered once":    {answer(200, "{}"), lock.Forever, context.Canceled},
		"a wait that ends": {badGateway, time.Hour, context.Canceled},
	}
	var waiters sync.WaitGroup
	defer waiters.Wait()
	for name, c := range cases {
		server := httptest.NewServer(inTurn(new(atomic.Int32), c.first, badGateway))
		t.Cleanup(server.Close)
		d, req, start := open(t, nil, server.URL), wantsA, time.Now()
		req.Wait = c.wait
		waiters.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := d.Acquire(httplock.OnRetry(ctx, func(error) {
				if time.Since(start) > 6*time.Second {
					cancel()
				}
			}), req)
			if !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
}

func TestClosingEndsAskingAgain(t *testing.T) {
	t.Parallel()
	d := open(t, nil, serve(t, badGateway))
	_, err := d.Acquire(httplock.OnRetry(t.Context(), func(error) { d.Close() }), wantsA)
	wantError(t, err, lock.ErrClosed, "")
}

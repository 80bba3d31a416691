package share_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstock/lockstock/internal/share"
)

func TestCallersShareARunThatBeganAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		read := share.NewRead(func() (time.Time, error) {
			runs++
			began := time.Now()
			time.Sleep(time.Second)
			return began, nil
		})
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() {
				asked := time.Now()
				if began, err := read.Get(t.Context()); err != nil || began.Before(asked) {
					t.Errorf("asked at %v, and got a read of %v and %v", asked, began, err)
				}
			})
			time.Sleep(time.Millisecond)
		}
		if callers.Wait(); runs != 2 {
			t.Errorf("there were %d runs, want one for the first caller and one for the rest", runs)
		}
	})
}

func TestNobodyWaitsTwiceForAStoreThatIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure, start := errors.New("down"), time.Now()
		read := share.NewRead(func() (int, error) {
			time.Sleep(time.Second)
			return 0, failure
		})
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := read.Get(impatient); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a caller with a deadline got %v", err)
		}
		if _, err := read.Get(t.Context()); err == nil || time.Since(start) != time.Second {
			t.Errorf("got %v after %v, want the first run's error", err, time.Since(start))
		}
		failure = nil
		if _, err := read.Get(t.Context()); err != nil {
			t.Errorf("got %v once the store was back", err)
		}
	})
}

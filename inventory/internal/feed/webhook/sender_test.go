package webhook

import (
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// The next attempt is due when the stored lease ends, so the test reads that and waits for nothing.
func TestTheFirstRetryComesWithinFiveSecondsAndLaterOnesBackOff(t *testing.T) {
	db, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "inventory.db"))
	must.OK(t, err)
	must.CloseLater(t, db)
	s, refused := &sender{db: db, log: slog.New(slog.DiscardHandler)}, errors.New("refused")
	open := func() store.Webhook {
		row, err := db.OpenWebhook(t.Context(), "mail", "https://mail.example.com")
		must.OK(t, err)
		return row
	}
	fail := func(times int) (nextAttempt time.Duration) {
		row := open()
		for range times {
			must.OK(t, s.backOff(t.Context(), &row, refused, refused))
		}
		return open().Lease
	}

	const longestWatch = watchPeriod * 3 / 2 // until a sender sees that the lease has ended
	if wait := fail(1) + longestWatch; wait > 5*time.Second {
		t.Errorf("the first retry can take %v, want at most 5s", wait)
	}
	if wait := fail(70); wait <= 5*time.Second || wait > 30*time.Second { // more doublings than a Duration has bits
		t.Errorf("after many failures the next attempt is due in %v, want up to 30s, and later than the first", wait)
	}
}

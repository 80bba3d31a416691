package store_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func openWebhook(t *testing.T, s *store.Store, name string) store.Webhook {
	t.Helper()
	w, err := s.OpenWebhook(t.Context(), name, "https://shop.example")
	must.OK(t, err)
	return w
}

func TestOnlyTheLatestSenderMovesAWebhooksCursor(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 5), buy("a", 1))
		end := must.Get(s.NumberEvents(t.Context()))

		former, rival := openWebhook(t, s, "mail"), openWebhook(t, s, "mail")
		must.Equal(t, "a new cursor", former.Cursor, must.Get(s.OldestCursor(t.Context())))
		must.Equal(t, "a new row is free", former.Lease <= 0, true)
		must.OK(t, s.SaveWebhook(t.Context(), &former, 0))
		must.Is(t, s.SaveWebhook(t.Context(), &rival, time.Hour), store.ErrConflict)

		latest := openWebhook(t, s, "mail")
		latest.Cursor, latest.Pending, latest.LastError = end, 7, "it's down"
		must.OK(t, s.SaveWebhook(t.Context(), &latest, time.Hour))
		must.OK(t, s.SaveWebhook(t.Context(), &latest, time.Hour))
		must.Is(t, s.SaveWebhook(t.Context(), &former, 0), store.ErrConflict)

		stored := openWebhook(t, s, "mail")
		must.Equal(t, "the cursor", stored.Cursor, end)
		must.Equal(t, "the pending events", stored.Pending, 7)
		must.Equal(t, "the error", stored.LastError, "it's down")
		must.Equal(t, "the lease", stored.Lease.Round(10*time.Minute), time.Hour)
	})
}

func TestAWebhooksLagIsWhatFollowsItsCursor(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 5), buy("a", 1))
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE feed_events SET at_ms = at_ms - 3600000 WHERE n > 0")
		must.OK(t, err)
		run(t, s, buy("a", 1))

		openWebhook(t, s, "behind")
		level, removed := openWebhook(t, s, "level"), openWebhook(t, s, "removed")
		level.Cursor = must.Get(s.NumberEvents(t.Context()))
		must.OK(t, s.SaveWebhook(t.Context(), &level, 0))
		must.OK(t, s.SaveWebhook(t.Context(), &removed, -2*time.Hour))

		type lag struct {
			Events int64
			Age    time.Duration
		}
		lags := map[string]lag{}
		for _, w := range must.Get(s.WebhookLags(t.Context(), time.Hour)) {
			lags[w.Name] = lag{w.Events, w.Age.Round(10 * time.Minute)}
		}
		must.Match(t, "the lags", lags, map[string]lag{"behind": {3, time.Hour}, "level": {}})
	})
}

func TestAWebhookStartsAfterEventsThatAreHalfPruned(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 5))
		run(t, s, buy("a", 1))
		pruned := must.Get(s.NumberEvents(t.Context()))
		run(t, s, buy("a", 1))
		must.Get(s.NumberEvents(t.Context()))
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE feed_events SET n = 0 WHERE position = ?", pruned.Position)
		must.OK(t, err)
		must.Equal(t, "the cursor", openWebhook(t, s, "mail").Cursor, pruned)
	})
}

package webhook

import (
	"context"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
)

// listedFor is how long an endpoint is listed after the last replica has dropped it. Its row stays.
const listedFor = 24 * time.Hour

// A Status is how an endpoint is doing.
type Status struct {
	Name   string `json:"name"`
	Origin string `json:"origin" doc:"The scheme and host of its URL. The rest may be secret."`
	Active bool   `json:"active" doc:"Whether some replica sends to it, or is about to try again. It is false once none is configured with it."`
	Cursor string `json:"cursor" doc:"It has accepted the events up to this place in the feed."`

	LagEvents  int64   `json:"lag_events" doc:"The events of any type after the cursor."`
	LagSeconds float64 `json:"lag_seconds" doc:"The age of the first of those that is still kept, or 0."`

	Failures    int       `json:"failures" doc:"The attempts that have failed since the last success."`
	LastError   string    `json:"last_error,omitzero" doc:"It stays after the endpoint has recovered."`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`

	Gaps         int64     `json:"gaps" doc:"How often events were pruned before it had accepted them."`
	MissedEvents int64     `json:"missed_events" doc:"The events of any type in all those gaps."`
	LastGapAt    time.Time `json:"last_gap_at,omitzero"`
}

// List returns the endpoints of all replicas, by name. It reads only the database, so every
// replica gives the same answer, whatever its own configuration.
func List(ctx context.Context, db *store.Store) ([]Status, error) {
	lags, err := db.WebhookLags(ctx, listedFor)
	statuses := make([]Status, len(lags))
	for i, w := range lags {
		statuses[i] = Status{
			Name: w.Name, Origin: w.Origin, Active: w.Lease > -lease, Cursor: w.Cursor.String(),
			LagEvents: w.Events, LagSeconds: w.Age.Seconds(),
			Failures: w.Failures, LastError: w.LastError, LastErrorAt: w.LastErrorAt,
			Gaps: w.Gaps, MissedEvents: w.Missed, LastGapAt: w.LastGapAt,
		}
	}
	return statuses, err
}

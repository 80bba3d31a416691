package inventoryclient

import (
	"context"
	"time"
)

// A Webhook is how an endpoint that is sent the feed is doing.
type Webhook struct {
	Name   string `json:"name"`
	Origin string `json:"origin"` // the scheme and host of its URL
	Active bool   `json:"active"` // false once no replica is configured with it
	Cursor string `json:"cursor"` // it has accepted the events up to here

	LagEvents  int64   `json:"lag_events"`  // of any type, after the cursor
	LagSeconds float64 `json:"lag_seconds"` // the age of the first of those

	Failures    int       `json:"failures"`   // since the last success
	LastError   string    `json:"last_error"` // which stays after the endpoint has recovered
	LastErrorAt time.Time `json:"last_error_at"`

	Gaps         int64     `json:"gaps"` // how often events were pruned before it had accepted them
	MissedEvents int64     `json:"missed_events"`
	LastGapAt    time.Time `json:"last_gap_at"`
}

// Webhooks returns the endpoints of all the replicas, in order of name.
func (c *Client) Webhooks(ctx context.Context) ([]Webhook, error) {
	webhooks, _, err := page[Webhook](ctx, c, path("webhooks"), "webhooks")
	return webhooks, err
}

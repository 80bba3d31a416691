package shop

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// The refusals of [ReadFeed].
var (
	ErrCursorExpired = errors.New("the cursor has expired")
	ErrNoFeed        = errors.New("the replica has no feed")
)

// A FeedQuery asks one replica for a page of events.
type FeedQuery struct {
	Addr, After string
	Limit       int
	Wait        time.Duration
}

// ReadFeed makes one attempt at a page, and returns its events and the cursor after them.
// E has the fields of an event that the caller needs.
func ReadFeed[E any](ctx context.Context, c *Client, q FeedQuery) (events []E, next string, err error) {
	path := fmt.Sprintf("/v1/events?limit=%d&wait_ms=%d", q.Limit, q.Wait.Milliseconds())
	if q.After != "" {
		path += "&after=" + url.QueryEscape(q.After)
	}
	answer, err := c.Send(ctx, Request{Method: http.MethodGet, Addr: q.Addr, Path: path})
	switch {
	case err != nil:
		return nil, "", err
	case answer.Status == http.StatusGone:
		return nil, "", ErrCursorExpired
	case answer.Status == http.StatusNotFound:
		return nil, "", ErrNoFeed
	}
	var page struct {
		Events []E    `json:"events"`
		Next   string `json:"next_cursor"`
	}
	err = answer.Decode(http.StatusOK, &page)
	return page.Events, page.Next, err
}

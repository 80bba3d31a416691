package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"github.com/lockstock/lockstock/inventory/internal/feed"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

const (
	eventsPath = "/v1/events"

	// maxReaders of the feed are apart from the other requests, so that those who wait take
	// no buyer's place.
	maxReaders = 256
)

// exceptEvents leaves out the feed, which bounds its own requests.
func exceptEvents(bound gin.HandlerFunc) gin.HandlerFunc {
	return func(c *gin.Context) {
		if c.FullPath() != eventsPath {
			bound(c)
		}
	}
}

type eventQuery struct {
	After string   `query:"after" doc:"A cursor, or latest to start from now. Without it, the feed starts at the oldest event that is kept."`
	Limit int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Wait  int64    `query:"wait_ms" minimum:"0" maximum:"300000" doc:"How long to wait if there is no event."`
	Types []string `query:"type,explode" maxItems:"100" doc:"Only these types, such as order.held, or families, such as order.*."`
}

type eventList struct {
	Events     []feed.Event `json:"events"`
	NextCursor string       `json:"next_cursor" doc:"Send it as after. It is there even if there is no event."`
}

func (s *server) addEvents() {
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[feed.Data](), reflect.TypeFor[stock.EventData]())
	readers := semaphore.NewWeighted(maxReaders)
	op := huma.Operation{OperationID: "list-events", Path: eventsPath, Summary: "Read or wait for the changes after a cursor", Tags: []string{"Events"}}
	query(s, op, func(ctx context.Context, in *eventQuery) (eventList, error) {
		if !readers.TryAcquire(1) {
			return eventList{}, httpapi.RetryLater("busy", "too many requests are reading the feed on this replica")
		}
		defer readers.Release(1)
		return s.readEvents(ctx, in)
	})
}

func (s *server) readEvents(ctx context.Context, in *eventQuery) (eventList, error) {
	types, err := feed.ParseFilter(in.Types)
	if err != nil {
		return eventList{}, httpapi.Invalid("query.type", err.Error())
	}
	wait := time.Duration(in.Wait) * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, wait+s.Timeout)
	defer cancel()
	waiting, stop := context.WithTimeout(s.Closing, wait)
	defer stop()

	page, err := s.Feed.Read(ctx, waiting, feed.Query{After: in.After, Limit: in.Limit, Types: types})
	if errors.Is(err, store.ErrCursorExpired) {
		err = httpapi.NewProblem(http.StatusGone, "cursor_expired", err.Error())
	}
	return eventList{Events: page.Events, NextCursor: page.Next.String()}, err
}

package api

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/lock"
)

func (s *server) addLocks() {
	tags := []string{"Locks"}
	huma.Register(s.api, huma.Operation{
		OperationID: "list-locks", Method: http.MethodGet, Path: "/v1/locks",
		Summary: "List the locks that have a holder or a waiter and that the key may use, by name", Tags: tags,
	}, s.list)
	huma.Register(s.api, huma.Operation{
		OperationID: "force-release", Method: http.MethodPost, Path: "/v1/locks/force-release",
		Summary: "End every lease that holds a name", Tags: tags,
	}, s.forceRelease)
}

type lockQuery struct {
	Prefix string `query:"prefix" maxLength:"256"`
	httpapi.Paging
}

type lockList struct {
	Locks []lock.Status `json:"locks"`
	httpapi.Next
}

func (s *server) list(ctx context.Context, in *lockQuery) (*httpapi.Body[lockList], error) {
	query, err := queryAt(in.Cursor)
	if err != nil {
		return nil, httpapi.Invalid("query.cursor", "did not come from this list")
	}
	query.Prefix, query.Limit, query.Only = in.Prefix, in.Limit, func(name string) bool { return mayUse(ctx, name) }
	var page lock.Page
	err = s.call(ctx, func(ctx context.Context) (err error) {
		page, err = s.Locker.ListPage(ctx, query)
		return err
	})
	if err != nil {
		return nil, err
	}

	out := lockList{Locks: page.Locks}
	if page.More > 0 {
		out.NextCursor = cursorAfter(out.Locks[in.Limit-1].Name, query.Began)
	}
	return &httpapi.Body[lockList]{Body: out}, nil
}

// cursorAfter returns the cursor of the page that follows a name. The first release takes all
// of it for a name, and comes to the same page, since a newline sorts before any name's characters.
func cursorAfter(name string, began time.Time) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Append(nil, name, "\n", began.UnixMicro()))
}

// queryAt returns where a cursor goes on. One with no time begins a listing now.
func queryAt(cursor string) (lock.Query, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	after, began, timed := strings.Cut(string(text), "\n")
	if err != nil || !timed {
		return lock.Query{After: after, Began: time.Now()}, err
	}
	micros, err := strconv.ParseInt(began, 10, 64)
	return lock.Query{After: after, Began: time.UnixMicro(micros)}, err
}

type lockName struct {
	Name name `json:"name"`
}

func (s *server) forceRelease(ctx context.Context, in *httpapi.Body[lockName]) (*httpapi.Body[lockName], error) {
	err := s.call(ctx, func(ctx context.Context) error { return s.Locker.ForceRelease(ctx, string(in.Body.Name)) })
	if err == nil {
		s.LogOf(ctx).Warn("released by force", "name", in.Body.Name)
	}
	return in, err
}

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
		Summary: "List the locks that have a holder or a waiter and that the key may see, by name", Tags: tags,
	}, s.list)
	huma.Register(s.api, huma.Operation{
		OperationID: "get-lock", Method: http.MethodGet, Path: "/v1/lock",
		Summary: "Read one lock, now or once its holders have changed", Tags: tags,
	}, s.get)
	huma.Register(s.api, huma.Operation{
		OperationID: "force-release", Method: http.MethodPost, Path: "/v1/locks/force-release",
		Summary: "End every lease that holds a name", Tags: tags,
	}, s.forceRelease)
}

type watchQuery struct {
	Name  name       `query:"name" required:"true"`
	After lock.State `query:"after" maxLength:"64" doc:"The state that the caller has seen."`
	Wait  int64      `query:"wait_ms" minimum:"0" maximum:"86400000" doc:"How long to wait for a state other than after."`
}

// A LockState is a lock with its state.
type LockState struct {
	lock.Status
	State lock.State `json:"state" doc:"Opaque. It is the same on every replica, and changes with the holders."`
}

func (s *server) get(ctx context.Context, in *watchQuery) (*httpapi.Body[LockState], error) {
	if !maySee(ctx, string(in.Name)) {
		return nil, huma.Error403Forbidden(fmt.Sprintf("this key has no prefix= or watch= grant for the name %q", in.Name))
	}
	var wait time.Duration
	if in.After != "" {
		wait = time.Duration(in.Wait) * time.Millisecond
	}
	ctx, done, err := s.waiting(ctx, wait)
	if err != nil {
		return nil, err
	}
	defer done()
	status, err := s.Locker.Watch(ctx, string(in.Name), in.After, wait)
	return &httpapi.Body[LockState]{Body: LockState{status, status.State()}}, s.problem(ctx, err)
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
	query.Prefix, query.Limit, query.Only = in.Prefix, in.Limit, func(name string) bool { return maySee(ctx, name) }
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
	name := string(in.Body.Name)
	return in, s.call(ctx, func(ctx context.Context) error {
		before, _ := s.Locker.Watch(ctx, name, "", 0) // only the log line is the poorer for a failure
		err := s.Locker.ForceRelease(ctx, name)
		if err == nil {
			s.journal.forced(ctx, name, before.Holders)
		}
		return err
	})
}

package api

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"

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
	after, err := base64.RawURLEncoding.DecodeString(in.Cursor)
	if err != nil {
		return nil, httpapi.Invalid("query.cursor", "did not come from this list")
	}
	var locks []lock.Status
	err = s.call(ctx, func(ctx context.Context) (err error) {
		locks, err = s.Locker.List(ctx, in.Prefix)
		return err
	})
	if err != nil {
		return nil, err
	}

	out := lockList{Locks: slices.DeleteFunc(locks, func(l lock.Status) bool { return l.Name <= string(after) || !mayUse(ctx, l.Name) })}
	if len(out.Locks) > in.Limit {
		out.Locks = out.Locks[:in.Limit]
		out.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(out.Locks[in.Limit-1].Name))
	}
	return &httpapi.Body[lockList]{Body: out}, nil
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

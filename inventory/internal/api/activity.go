package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/pkg/lock"
)

const maxLocksListed = 100

// addActivity adds the routes that tell what all the replicas are doing now.
func (s *server) addActivity() {
	tags := []string{"Activity"}
	query(s, huma.Operation{OperationID: "get-order-rate", Path: "/v1/order-rate", Summary: "Count the orders of each of the last seconds", Tags: tags}, s.orderRate)
	query(s, huma.Operation{OperationID: "list-locks", Path: "/v1/locks", Summary: "List who holds and who waits for each lock", Tags: tags}, s.listLocks)
}

type rateQuery struct {
	Seconds int `query:"seconds" minimum:"1" maximum:"60" default:"60"`
}

type orderRate struct {
	Start  time.Time `json:"start" doc:"Of the first second."`
	Orders []int64   `json:"orders" doc:"For each second, oldest first. An order counts in the second that it arrived, once it is committed."`
}

func (s *server) orderRate(ctx context.Context, in *rateQuery) (out orderRate, err error) {
	// By a replica's clock and not the database's, as ids are.
	out.Start = time.Now().UTC().Truncate(time.Second).Add(-time.Duration(in.Seconds) * time.Second)
	out.Orders, err = s.Store.OrdersBySecond(ctx, out.Start, in.Seconds)
	return out, err
}

type lockList struct {
	Strategy string        `json:"strategy"`
	Lockless bool          `json:"lockless" doc:"The strategy takes no distributed locks, so there are never any."`
	Locks    []lock.Status `json:"locks" doc:"The first 100, by name."`
	Total    int           `json:"total"`
	At       time.Time     `json:"at" doc:"By this replica's clock."`
}

func (s *server) listLocks(ctx context.Context, _ *struct{}) (_ lockList, err error) {
	page := lock.Page{Locks: []lock.Status{}}
	if s.Locker != nil {
		page, err = s.Locker.ListPage(ctx, lock.Query{Limit: maxLocksListed})
	}
	return lockList{
		Strategy: s.Strategy, Lockless: s.Locker == nil, At: time.Now().UTC(),
		Locks: page.Locks, Total: len(page.Locks) + page.More,
	}, err
}

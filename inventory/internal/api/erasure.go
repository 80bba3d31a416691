package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

func (s *server) addErasures() {
	command[erasure](s, huma.Operation{
		OperationID: "erase-user", Method: http.MethodPost, Path: "/v1/erasures", DefaultStatus: http.StatusCreated,
		Summary: "Remove a user's id, booking details and unique keys from everything stored", Tags: []string{"Erasures"},
		Description: "It is refused with invalid_state while the user has a live hold or a coming booking. " +
			"One that runs out of time answers outcome_unknown, and goes on from there when it is sent again.",
	}, func(o stock.Outcome) *stock.Erasure { return o.Erasure })
}

type erasure struct {
	Keyed
	Body struct {
		UserID id `json:"user_id"`
	}
}

func (in erasure) command(*server) (stock.Command, error) {
	return stock.ConcludeErasure{UserID: string(in.Body.UserID)}, nil
}

func (in erasure) run(ctx context.Context, s *server, req stock.Request) (reply stock.Reply, err error) {
	if err := s.checkReadable(); err != nil {
		return reply, err
	}
	// A key that has an answer must not erase what the user has done since.
	if reply, found, err := s.Store.Replay(ctx, req); found || err != nil {
		return reply, s.readFailure(ctx, err)
	}
	if req.Command, err = s.erase(ctx, string(in.Body.UserID)); err == nil {
		reply, err = s.run(ctx, req)
	}
	if err != nil {
		return reply, s.unfinished(ctx, err)
	}
	return reply, nil
}

// erase takes all the steps that are left of a user's erasure.
func (s *server) erase(ctx context.Context, userID string) (none stock.ConcludeErasure, err error) {
	for first := true; ; first = false {
		step, found, err := s.Store.NextErasureStep(ctx, userID, first)
		if err != nil {
			return none, err
		} else if !found {
			break
		}
		if reply, err := s.run(ctx, stock.Unkeyed(step)); err != nil || reply.Refusal != nil {
			return stock.ConcludeErasure{UserID: userID, Refusal: reply.Refusal}, err
		}
	}
	for {
		if conclusion, done, err := s.Store.RedactAnswers(ctx, userID); done || err != nil {
			return conclusion, err
		}
	}
}

// unfinished is the answer to any failure of an erasure. The usual ones would say that nothing was changed.
func (s *server) unfinished(ctx context.Context, cause error) error {
	why := "a lock is held, or the database or the lock store did not answer"
	switch _, isProblem := errors.AsType[*httpapi.Problem](cause); {
	case ctx.Err() != nil:
		why = "the request timeout was reached"
	case errors.Is(cause, store.ErrUnreadable):
		why = store.ErrUnreadable.Error()
		fallthrough
	case !isProblem: // or else it has been logged
		s.LogOf(ctx).Error("erasure failed", "error", cause)
	}
	return httpapi.RetryLater("outcome_unknown", "the erasure is not finished, because "+why+"; send the same key and request again, and it goes on from where it is")
}

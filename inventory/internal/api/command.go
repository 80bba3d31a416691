package api

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/engine"
	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

const maxKeyLength = 255

// A change is a request that stands for a command.
type change interface {
	// idempotencyKey returns the header to answer with, and the key that it spells.
	idempotencyKey() (header, key string, err error)

	// command returns an error if the fields, each valid, do not go together.
	command(*server) (stock.Command, error)
}

// A limited change has a limit that it may have been within when it was first sent: one that
// a flag sets, or that an earlier release did not have. Such a limit belongs here and not in
// command or the schema, so that it cannot come between a key and its stored answer.
type limited interface {
	checkLimits(*server) error
}

// A stepwise change takes more than its own command, which only gives the answer.
type stepwise interface {
	run(context.Context, *server, stock.Request) (stock.Reply, error)
}

// Keyed is the part that all changes share. huma embeds only exported types.
type Keyed struct {
	Key string `header:"Idempotency-Key" doc:"Up to 255 characters, bare or quoted. The same key and request get the first answer again."`
}

// quoted is a structured header's string, whose only escapes are \" and \\.
var (
	quoted  = regexp.MustCompile(`^"(?:[^"\\]|\\["\\])*"$`)
	unquote = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

func (k Keyed) idempotencyKey() (header, key string, err error) {
	if header = k.Key; header == "" {
		header = rand.Text()
	}
	if key = header; header[0] == '"' {
		if !quoted.MatchString(header) {
			return "", "", httpapi.Invalid("header.Idempotency-Key", "begins with a quote but is not a quoted string")
		}
		key = unquote.Replace(header[1 : len(header)-1])
	}
	if n := utf8.RuneCountInString(key); n == 0 || n > maxKeyLength {
		return "", "", httpapi.Invalid("header.Idempotency-Key", fmt.Sprintf("has %d characters, not 1 to %d", n, maxKeyLength))
	}
	return header, key, nil
}

type answer[T any] struct {
	Key      string `header:"Idempotency-Key" doc:"The request's key, or the one that it was given."`
	Replayed string `header:"Idempotent-Replayed" enum:"true" doc:"Present if an earlier request decided this answer."`
	Body     *T
}

// A refusal is a problem that the rules found.
type refusal struct {
	httpapi.Problem
	Lines []stock.RefusedLine `json:"lines,omitempty"`
}

const nothingApplied = "Nothing was applied, unless the code is outcome_unknown. After any 5xx, send the same key and request again."

// command serves a change through the engine, and answers with the part of the
// outcome that result picks. The operation's id is part of what an idempotency
// key stands for, so it must never change.
func command[In change, Out any](s *server, op huma.Operation, result func(stock.Outcome) *Out) {
	if op.Responses == nil {
		op.Responses = httpapi.Problems[refusal](s.api, nothingApplied)
	}
	handle := func(ctx context.Context, in *In) (*answer[Out], error) {
		header, key, err := (*in).idempotencyKey()
		if err != nil {
			return nil, err
		}
		reply, err := s.submit(ctx, key, op.OperationID, *in)
		out := &answer[Out]{Key: header, Body: result(reply.Outcome)}
		if reply.Replayed {
			out.Replayed = "true"
		}
		if err != nil {
			headers := http.Header{"Idempotency-Key": {header}}
			if reply.Replayed {
				headers.Set("Idempotent-Replayed", out.Replayed)
			}
			return nil, huma.ErrorWithHeaders(err, headers)
		}
		return out, nil
	}
	if _, ok := any(new(In)).(plainReader); ok {
		op.Middlewares = append(op.Middlewares, servePlain(s.api, handle))
	}
	huma.Register(s.api, op, handle)
}

// submit returns a refusal as an error. Each caller has keys of its own, by its
// name, so that they outlive its secret.
func (s *server) submit(ctx context.Context, key, verb string, in change) (reply stock.Reply, err error) {
	cmd, err := in.command(s)
	if err != nil {
		return reply, err
	}
	caller := auth.CallerOf(ctx).Name
	req, err := format.NewRequest(caller+"\n"+key, verb, cmd)
	if err != nil {
		return reply, err
	}
	req.Actor = caller
	var beyondLimits error
	if l, ok := in.(limited); ok {
		beyondLimits = l.checkLimits(s)
	}
	if beyondLimits != nil {
		reply, err = s.replayOr(ctx, req, beyondLimits)
	} else if steps, ok := in.(stepwise); ok {
		reply, err = steps.run(ctx, s, req)
	} else {
		reply, err = s.run(ctx, req)
	}
	switch r := reply.Refusal; {
	case r == nil:
		return reply, err
	case r.Code == stock.Invalid:
		return reply, httpapi.Invalid("body."+r.Field, r.Detail)
	case r.Adjusted != nil:
		return reply, &adjustmentsError{*httpapi.NewProblem(http.StatusConflict, string(r.Code), r.Detail), shownLines(r.Adjusted)}
	default:
		return reply, &refusal{Problem: *httpapi.NewProblem(statusOf(r.Code), string(r.Code), r.Detail), Lines: r.Lines}
	}
}

// replayOr returns the reply to a key that has an answer, or else a problem, which is not stored.
func (s *server) replayOr(ctx context.Context, req stock.Request, problem error) (stock.Reply, error) {
	if err := s.checkReadable(); err != nil {
		return stock.Reply{}, err
	}
	reply, found, err := s.Store.Replay(ctx, req)
	if err == nil && !found {
		return reply, problem
	}
	return reply, s.readFailure(ctx, err)
}

func (s *server) run(ctx context.Context, req stock.Request) (reply stock.Reply, err error) {
	if cause := context.Cause(s.StoreUp()); cause != nil {
		return reply, unavailable(cause)
	}
	if err := s.Store.Locate(ctx, &req.Needs); err != nil {
		return reply, s.readFailure(ctx, err)
	}
	switch reply, err = s.Engine.Submit(ctx, req); {
	case errors.Is(err, engine.ErrBusy):
		return reply, httpapi.RetryLater("busy", "too many requests are waiting, or a lock is held; this attempt changed nothing")
	case errors.Is(err, engine.ErrUnavailable):
		return reply, unavailable(err)
	case err != nil:
		return reply, httpapi.RetryLater("outcome_unknown", "the change may have been applied; send the same key and request again to find out")
	}
	return reply, nil
}

func statusOf(code stock.Code) int {
	switch code {
	case stock.NotFound:
		return http.StatusNotFound
	case stock.IdempotencyMismatch:
		return http.StatusUnprocessableEntity
	default:
		return http.StatusConflict
	}
}

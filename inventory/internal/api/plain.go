package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
)

// huma decodes a body twice, to validate it and to use it, and walks the result by reflection.
// That is a sixth of the processor time of an order. So a request that is plainly valid is
// read once, here. Anything else goes on to huma, which thus words every error as before.

const jsonType = "application/json"

// A plainReader is a change that can read its own commonest requests.
type plainReader interface {
	// readPlain may refuse a valid body, but never accepts one that huma would refuse or read otherwise.
	readPlain(key string, body []byte) bool
}

func servePlain[In, Out any](api huma.API, handle func(context.Context, *In) (*answer[Out], error)) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, in := humagin.Unwrap(ctx).Request, new(In)
		body, arrived := r.Body.(interface{ Bytes() []byte })
		reader, _ := any(in).(plainReader)
		if !arrived || !hasPlainHead(r) || !reader.readPlain(r.Header.Get("Idempotency-Key"), body.Bytes()) {
			next(ctx)
			return
		}
		out, err := handle(ctx.Context(), in)
		if err != nil {
			writeProblem(api, ctx, err)
			return
		}
		ctx.SetHeader("Idempotency-Key", out.Key)
		if out.Replayed != "" {
			ctx.SetHeader("Idempotent-Replayed", out.Replayed)
		}
		write(api, ctx, ctx.Operation().DefaultStatus, jsonType, out.Body)
	}
}

func hasPlainHead(r *http.Request) bool {
	return r.URL.RawQuery == "" &&
		slices.Contains([]string{jsonType, jsonType + "; charset=utf-8", jsonType + "; charset=UTF-8"}, r.Header.Get("Content-Type")) &&
		slices.Contains([]string{"", "*/*", jsonType}, r.Header.Get("Accept"))
}

func writeProblem(api huma.API, ctx huma.Context, err error) {
	if headers, ok := errors.AsType[huma.HeadersError](err); ok {
		for name, values := range headers.GetHeaders() {
			ctx.SetHeader(name, values[0])
		}
	}
	problem, ok := errors.AsType[huma.StatusError](err)
	if !ok {
		problem = huma.NewError(http.StatusInternalServerError, "unexpected error occurred")
	}
	write(api, ctx, problem.GetStatus(), "application/problem+json", problem)
}

func write(api huma.API, ctx huma.Context, status int, contentType string, body any) {
	body, err := api.Transform(ctx, "", body)
	if err == nil {
		ctx.SetHeader("Content-Type", contentType)
		ctx.SetStatus(status)
		err = api.Marshal(ctx.BodyWriter(), jsonType, body)
	}
	if err != nil && ctx.Context().Err() == nil {
		panic(err) // as huma does, for the server to log
	}
}

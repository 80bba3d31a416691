package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/feed/webhook"
)

type webhookList struct {
	Webhooks []webhookStatus `json:"webhooks" doc:"By name."`
}

// A webhookStatus has a name of its own because schemas are named after their types.
type webhookStatus webhook.Status

func (s *server) addWebhooks() {
	op := huma.Operation{OperationID: "list-webhooks", Path: "/v1/webhooks", Summary: "List the endpoints, with the lag and last error of each", Tags: []string{"Events"}}
	query(s, op, func(ctx context.Context, _ *struct{}) (webhookList, error) {
		// This numbers the latest events, so that the lag counts them. A database that takes
		// no writes cannot, and can still tell the rest.
		_, _ = s.Feed.End(ctx)

		statuses, err := webhook.List(ctx, s.Store)
		list := webhookList{Webhooks: make([]webhookStatus, len(statuses))}
		for i, status := range statuses {
			list.Webhooks[i] = webhookStatus(status)
		}
		return list, err
	})
}

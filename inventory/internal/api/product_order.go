package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

func (s *server) addOrders() {
	tags := []string{"Orders"}
	order := func(o stock.Outcome) *stock.Order { return o.Order }
	action := func(id, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: http.MethodPost, Path: "/v1/orders/{id}/" + path, Summary: summary, Tags: tags}
	}

	command[placeOrder](s, huma.Operation{
		OperationID: "place-order", Method: http.MethodPost, Path: "/v1/orders", DefaultStatus: http.StatusCreated,
		Summary: "Buy or hold all of the items, or none", Tags: tags,
	}, order)
	command[confirmOrder](s, action("confirm-order", "confirm", "Sell a held order's units"), order)
	command[cancelOrder](s, action("cancel-order", "cancel", "Give an order's units and claim back"), order)
	command[extendOrder](s, action("extend-order", "extend", "Make a hold last longer"), order)
	command[returnItems](s, action("return-items", "returns", "Take back part of a confirmed order"), order)

	browse(s, huma.Operation{OperationID: "list-orders", Path: "/v1/orders", Summary: "List orders, oldest first", Tags: tags}, listOrders)
	query(s, huma.Operation{OperationID: "get-order", Path: "/v1/orders/{id}", Summary: "Get an order", Tags: tags},
		func(ctx context.Context, in *Subject) (stock.Order, error) { return s.Store.Order(ctx, string(in.ID)) })
}

type line struct {
	ProductID id    `json:"product_id"`
	Quantity  int64 `json:"quantity" minimum:"1" maximum:"1000000000000"`
}

// Basket is what ordering and returning share.
type Basket struct {
	Items []line `json:"items" minItems:"1" maxItems:"100" doc:"Lines for the same product are added up."`
}

func (b Basket) lines() []stock.Line {
	lines := make([]stock.Line, len(b.Items))
	for i, l := range b.Items {
		lines[i] = stock.Line{ProductID: string(l.ProductID), Quantity: l.Quantity}
	}
	return lines
}

type placeOrder struct {
	Keyed
	Body struct {
		Basket
		UserID      id    `json:"user_id,omitempty" doc:"Needed for a product with a per-user limit, and for a claim."`
		Reference   id    `json:"reference,omitempty" doc:"The caller's own order number."`
		HoldSeconds int64 `json:"hold_seconds,omitempty" minimum:"1" maximum:"1000000000" doc:"Hold the units this long, up to --hold-max, instead of selling them."`
		ClaimID     id    `json:"claim_id,omitempty" doc:"The user's claim, to be held, spent and given back with the order."`
		Replaces    id    `json:"replaces,omitempty" doc:"The user's held order, which is cancelled if and only if this one succeeds."`
	}
}

func (in placeOrder) hold() time.Duration { return time.Duration(in.Body.HoldSeconds) * time.Second }

func (in placeOrder) checkLimits(s *server) error {
	if in.hold() > s.HoldMax {
		return httpapi.Invalid("body.hold_seconds", fmt.Sprintf("is more than the longest hold, %.0f", s.HoldMax.Seconds()))
	}
	return nil
}

func (in placeOrder) command(s *server) (stock.Command, error) {
	b := in.Body
	if b.ClaimID != "" && b.UserID == "" {
		return nil, httpapi.Invalid("body.user_id", "is required with claim_id")
	}
	cmd := stock.PlaceOrder{
		ID: newID(), UserID: string(b.UserID), Reference: string(b.Reference), Lines: b.lines(),
		Hold: in.hold(), ClaimID: string(b.ClaimID), Replaces: string(b.Replaces),
	}
	if s.HoldMaxPerBasket && cmd.Replaces != "" && cmd.Hold > 0 {
		cmd.BasketMax = s.HoldMax
	}
	return cmd, nil
}

type confirmOrder struct {
	Keyed
	Subject
	Body *struct {
		Retake bool `json:"retake,omitempty" doc:"Confirm an expired hold too, if all of its units and its claim can be had again. Otherwise it is refused as a new order would be."`
	}
}

func (in confirmOrder) command(*server) (stock.Command, error) {
	return stock.Confirm{OrderID: string(in.ID), Retake: in.Body != nil && in.Body.Retake}, nil
}

type cancelOrder struct {
	Keyed
	Subject
	Body *struct {
		AllowConfirmed bool `json:"allow_confirmed,omitempty" doc:"Without it, a confirmed order is not cancelled."`
	}
}

func (in cancelOrder) command(*server) (stock.Command, error) {
	return stock.Cancel{OrderID: string(in.ID), AllowConfirmed: in.Body != nil && in.Body.AllowConfirmed}, nil
}

type extendOrder struct {
	Keyed
	Subject
	Body struct {
		HoldSeconds int64 `json:"hold_seconds" minimum:"1" maximum:"1000000000" doc:"From now, but to no more than --hold-max from the order's held_since, if it has one, or else its creation."`
	}
}

func (in extendOrder) command(s *server) (stock.Command, error) {
	return stock.Extend{OrderID: string(in.ID), Hold: time.Duration(in.Body.HoldSeconds) * time.Second, Max: s.HoldMax}, nil
}

type returnItems struct {
	Keyed
	Subject
	Body struct {
		Basket
		Restock bool `json:"restock,omitempty" doc:"Put the units on sale again. Otherwise they stay sold."`
	}
}

func (in returnItems) command(*server) (stock.Command, error) {
	return stock.Return{OrderID: string(in.ID), Lines: in.Body.lines(), Restock: in.Body.Restock}, nil
}

type orderQuery struct {
	UserID        id                `query:"user_id"`
	ProductID     id                `query:"product_id"`
	Reference     id                `query:"reference"`
	Status        stock.OrderStatus `query:"status" enum:"held,confirmed,cancelled,expired"`
	CreatedFrom   instant           `query:"created_from" doc:"Only orders whose created_at is this or later."`
	CreatedBefore instant           `query:"created_before" doc:"Only orders whose created_at is earlier than this."`
	httpapi.Paging
}

type orderList struct {
	Orders []stock.Order `json:"orders"`
	httpapi.Next
}

func listOrders(ctx context.Context, db store.Browser, in *orderQuery) (out orderList, err error) {
	by := store.OrderFilter{
		UserID: string(in.UserID), ProductID: string(in.ProductID), Reference: string(in.Reference), Status: in.Status,
		Created: store.Period{From: time.Time(in.CreatedFrom), Before: time.Time(in.CreatedBefore)},
	}
	if p := by.Created; !p.Before.IsZero() && p.Before.Before(p.From) {
		return out, httpapi.Invalid("query.created_before", "is earlier than created_from")
	}
	out.Orders, out.NextCursor, err = db.Orders(ctx, by, store.Page(in.Paging))
	return out, err
}

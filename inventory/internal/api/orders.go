package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

func (s *server) addOrders() {
	tags := []string{"Orders"}
	order := func(o stock.Outcome) *stock.Order { return o.Order }

	command[placeOrder](s, huma.Operation{
		OperationID: "place-order", Method: http.MethodPost, Path: "/v1/orders", DefaultStatus: http.StatusCreated,
		Summary: "Buy all of the items, or none", Tags: tags,
	}, order)

	query(s, huma.Operation{OperationID: "list-orders", Path: "/v1/orders", Summary: "List orders, oldest first", Tags: tags}, s.listOrders)
	query(s, huma.Operation{OperationID: "get-order", Path: "/v1/orders/{id}", Summary: "Get an order", Tags: tags}, s.getOrder)
}

type line struct {
	ProductID id    `json:"product_id"`
	Quantity  int64 `json:"quantity" minimum:"1" maximum:"1000000000000"`
}

type placeOrder struct {
	Keyed
	Body struct {
		Items     []line `json:"items" minItems:"1" maxItems:"100" doc:"Lines for the same product are added up."`
		UserID    id     `json:"user_id,omitempty"`
		Reference id     `json:"reference,omitempty" doc:"The caller's own order number."`
	}
}

func (in placeOrder) command() (stock.Command, error) {
	// Ids in order of time keep the inserts at one end of the table.
	orderID, err := uuid.NewV7()
	cmd := stock.PlaceOrder{ID: orderID.String(), UserID: string(in.Body.UserID), Reference: string(in.Body.Reference)}
	for _, l := range in.Body.Items {
		cmd.Lines = append(cmd.Lines, stock.Line{ProductID: string(l.ProductID), Quantity: l.Quantity})
	}
	return cmd, err
}

func (s *server) getOrder(ctx context.Context, in *Subject) (stock.Order, error) {
	return s.Store.Order(ctx, string(in.ID))
}

type orderQuery struct {
	UserID    id                `query:"user_id"`
	ProductID id                `query:"product_id"`
	Reference id                `query:"reference"`
	Status    stock.OrderStatus `query:"status" enum:"held,confirmed,cancelled,expired"`
	httpapi.Paging
}

type orderList struct {
	Orders []stock.Order `json:"orders"`
	httpapi.Next
}

func (s *server) listOrders(ctx context.Context, in *orderQuery) (out orderList, err error) {
	by := store.OrderFilter{UserID: string(in.UserID), ProductID: string(in.ProductID), Reference: string(in.Reference), Status: in.Status}
	out.Orders, out.NextCursor, err = s.Store.Orders(ctx, by, store.Page(in.Paging))
	return out, err
}

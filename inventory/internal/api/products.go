package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

func (s *server) addProducts() {
	tags := []string{"Products"}
	product := func(o stock.Outcome) *stock.Product { return o.Product }

	command[createProduct](s, huma.Operation{
		OperationID: "create-product", Method: http.MethodPost, Path: "/v1/products", DefaultStatus: http.StatusCreated,
		Summary: "Create a product", Tags: tags,
	}, product)
	command[editProduct](s, huma.Operation{
		OperationID: "edit-product", Method: http.MethodPatch, Path: "/v1/products/{id}",
		Summary: "Change a product's settings", Tags: tags,
	}, product)
	command[adjustProduct](s, huma.Operation{
		OperationID: "adjust-product", Method: http.MethodPost, Path: "/v1/products/{id}/adjustments", DefaultStatus: http.StatusCreated,
		Summary: "Add to, take from or set a product's stock", Tags: tags,
	}, product)

	query(s, huma.Operation{OperationID: "list-products", Path: "/v1/products", Summary: "List products by id", Tags: tags}, s.listProducts)
	query(s, huma.Operation{OperationID: "get-product", Path: "/v1/products/{id}", Summary: "Get a product", Tags: tags}, s.getProduct)
	query(s, huma.Operation{OperationID: "get-product-ledger", Path: "/v1/products/{id}/ledger", Summary: "List a product's changes, oldest first", Tags: tags}, s.getLedger)
}

type createProduct struct {
	Keyed
	Body struct {
		ID    id     `json:"id"`
		Name  string `json:"name" minLength:"1" maxLength:"1000"`
		Stock int64  `json:"stock" minimum:"0" maximum:"1000000000000"`
	}
}

func (in createProduct) command() (stock.Command, error) {
	return stock.CreateProduct{ID: string(in.Body.ID), Settings: stock.Settings{Name: in.Body.Name}, Stock: in.Body.Stock}, nil
}

type editProduct struct {
	Keyed
	Subject
	Body struct {
		Name *string `json:"name,omitempty" minLength:"1" maxLength:"1000"`
	}
}

func (in editProduct) command() (stock.Command, error) {
	return stock.EditProduct{ID: string(in.ID), Name: in.Body.Name}, nil
}

type adjustProduct struct {
	Keyed
	Subject
	Body struct {
		Delta           *int64 `json:"delta,omitempty" minimum:"-1000000000000" maximum:"1000000000000" doc:"Units to add or, if negative, to remove."`
		Set             *int64 `json:"set,omitempty" minimum:"0" maximum:"1000000000000" doc:"The new stock, in place of delta."`
		ExpectedVersion *int64 `json:"expected_version,omitempty" minimum:"1" doc:"Refuse unless the product is at this version. Required with set."`
		Reason          string `json:"reason,omitempty" maxLength:"1000"`
	}
}

func (in adjustProduct) command() (stock.Command, error) {
	b := in.Body
	cmd := stock.Adjust{ID: string(in.ID), Set: b.Set, ExpectedVersion: b.ExpectedVersion, Reason: b.Reason}
	switch {
	case (b.Delta == nil) == (b.Set == nil):
		return nil, httpapi.Invalid("body", "give either delta or set")
	case b.Set != nil && b.ExpectedVersion == nil:
		return nil, httpapi.Invalid("body.expected_version", "is required with set, which would otherwise undo the sales made since the stock was read")
	case b.Set != nil:
	case *b.Delta == 0:
		return nil, httpapi.Invalid("body.delta", "must not be zero")
	default:
		cmd.Delta = *b.Delta
	}
	return cmd, nil
}

func (s *server) getProduct(ctx context.Context, in *Subject) (stock.Product, error) {
	return s.Store.Product(ctx, string(in.ID))
}

type productQuery struct {
	IDs []string `query:"id,explode" maxItems:"100" doc:"Only these products. Those that do not exist are left out."`
	httpapi.Paging
}

type productList struct {
	Products []stock.Product `json:"products"`
	httpapi.Next
}

func (s *server) listProducts(ctx context.Context, in *productQuery) (out productList, err error) {
	out.Products, out.NextCursor, err = s.Store.Products(ctx, in.IDs, store.Page(in.Paging))
	return out, err
}

type ledgerQuery struct {
	Subject
	httpapi.Paging
}

type entryList struct {
	Entries []stock.Entry `json:"entries"`
	httpapi.Next
}

func (s *server) getLedger(ctx context.Context, in *ledgerQuery) (out entryList, err error) {
	out.Entries, out.NextCursor, err = s.Store.Ledger(ctx, stock.ProductResource(string(in.ID)), store.Page(in.Paging))
	return out, err
}

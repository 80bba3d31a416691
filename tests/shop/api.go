package shop

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"slices"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// A Product is its counts and its version.
type Product struct {
	Stock, Held, Sold, Version int
}

// An Item is one line of a basket.
type Item = inventoryclient.Line

// An Order is a purchase. Buyers put their idempotency key in its Reference, so that
// an order can be traced to its request even if the answer was lost.
type Order = inventoryclient.Order

// One is one unit of a product.
func One(productID string) Item { return Item{ProductID: productID, Quantity: 1} }

// Post sends body as JSON, as [Client.Do] does.
func (c *Client) Post(ctx context.Context, path, key string, body any) (Answer, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return Answer{}, err
	}
	return c.Do(ctx, Request{Method: http.MethodPost, Path: path, Key: key, Body: string(text)})
}

// CreateProduct creates a product that is named by its id.
func (c *Client) CreateProduct(ctx context.Context, id string, stock int) error {
	_, err := c.Products().Create(ctx, inventoryclient.NewGoods{ID: id, Name: id, Stock: int64(stock)})
	return err
}

// Buy orders the items under a key.
func (c *Client) Buy(ctx context.Context, key string, items ...Item) (Answer, error) {
	return c.Post(ctx, "/v1/orders", key, inventoryclient.NewOrder{Reference: key, Items: items})
}

// Product reads a product.
func (c *Client) Product(ctx context.Context, id string) (Product, error) {
	p, err := c.Products().Get(ctx, id)
	if err != nil {
		return Product{}, err
	}
	return Product{Stock: int(p.Stock), Held: int(p.Held), Sold: int(p.Sold), Version: int(p.Version)}, nil
}

// OrdersOf reads all the orders that have a line for the product. It sifts them
// itself, so that an order which the service failed to index is seen too.
func (c *Client) OrdersOf(ctx context.Context, productID string) ([]Order, error) {
	all, err := Collect(c.Orders(ctx, inventoryclient.OrderFilter{}))
	return slices.DeleteFunc(all, func(o Order) bool { return units(o)[productID] == 0 }), err
}

// longestList is more than any test stores.
const longestList = 500_000

// Collect reads every page of a list. It fails if the pages go round in a circle.
func Collect[T any](list iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		if all = append(all, item); len(all) > longestList {
			return nil, errors.New("the list has no end: its next_cursor leads nowhere")
		}
	}
	return all, nil
}

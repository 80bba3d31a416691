package shop

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// A Product is its counts and its version.
type Product struct {
	Stock, Held, Sold, Version int
}

// An Item is one line of an order.
type Item struct {
	ProductID string `json:"product_id"`
	Quantity  int    `json:"quantity"`
}

// An Order is a purchase. Buyers put their idempotency key in Reference, so that
// an order can be traced to its request even if the answer was lost.
type Order struct {
	ID        string `json:"id,omitzero"`
	Status    string `json:"status,omitzero"`
	Reference string `json:"reference"`
	Items     []Item `json:"items"`
}

// An Entry is one line of a product's ledger.
type Entry struct {
	Version int
	Stock   int    // afterwards
	OrderID string `json:"order_id"`
}

// An Audit is the service's check of its own data.
type Audit struct {
	OK         bool
	Violations []struct{ Resource, Rule, Detail string }
}

// Post sends body as JSON.
func (c *Client) Post(ctx context.Context, path, key string, body any) (Answer, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return Answer{}, err
	}
	return c.Do(ctx, Request{Method: http.MethodPost, Path: path, Key: key, Body: string(text)})
}

// CreateProduct creates a product that is named by its id.
func (c *Client) CreateProduct(ctx context.Context, id string, stock int) error {
	answer, err := c.Post(ctx, "/v1/products", "", map[string]any{"id": id, "name": id, "stock": stock})
	if err != nil {
		return err
	}
	return answer.Decode(http.StatusCreated, new(Product))
}

// Buy orders the items under a key.
func (c *Client) Buy(ctx context.Context, key string, items ...Item) (Answer, error) {
	return c.Post(ctx, "/v1/orders", key, Order{Reference: key, Items: items})
}

// Product reads a product.
func (c *Client) Product(ctx context.Context, id string) (Product, error) {
	return get[Product](ctx, c, "/v1/products/"+url.PathEscape(id))
}

// Audit runs the audit.
func (c *Client) Audit(ctx context.Context) (Audit, error) {
	return get[Audit](ctx, c, "/v1/audit")
}

// Orders reads all the orders that have a line for the product. It sifts them
// itself, so that an order which the service failed to index is seen too.
func (c *Client) Orders(ctx context.Context, productID string) ([]Order, error) {
	all, err := list[Order](ctx, c, "/v1/orders", "orders")
	return slices.DeleteFunc(all, func(o Order) bool { return units(o.Items)[productID] == 0 }), err
}

// Ledger reads a product's whole ledger.
func (c *Client) Ledger(ctx context.Context, productID string) ([]Entry, error) {
	return list[Entry](ctx, c, "/v1/products/"+url.PathEscape(productID)+"/ledger", "entries")
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	var v T
	answer, err := c.Do(ctx, Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return v, err
	}
	if err := answer.Decode(http.StatusOK, &v); err != nil {
		return v, fmt.Errorf("GET %s: %w", path, err)
	}
	return v, nil
}

func list[T any](ctx context.Context, c *Client, path, plural string) ([]T, error) {
	var all []T
	query := url.Values{"limit": {"500"}}
	for {
		page, err := get[map[string]json.RawMessage](ctx, c, path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		var items []T
		if err := json.Unmarshal(page[plural], &items); err != nil {
			return nil, fmt.Errorf("GET %s: %s: %w", path, plural, err)
		}
		all = append(all, items...)
		if page["next_cursor"] == nil {
			return all, nil
		}
		var cursor string
		if err := json.Unmarshal(page["next_cursor"], &cursor); err != nil || cursor == query.Get("cursor") {
			return nil, fmt.Errorf("GET %s: next_cursor %s leads nowhere", path, page["next_cursor"])
		}
		query.Set("cursor", cursor)
	}
}

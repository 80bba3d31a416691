package inventoryclient

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// Goods are a product or a coupon.
type Goods struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	Category     string    `json:"category"`
	Published    bool      `json:"published"`
	StartsAt     time.Time `json:"starts_at"`
	EndsAt       time.Time `json:"ends_at"`
	PerUserLimit int64     `json:"per_user_limit"`
	RedeemUntil  time.Time `json:"redeem_until"`
	Counts
	Version   int64     `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"` // zero if a replica of the first release made the last change
}

// Counts say where units are: on sale, waiting for payment, or sold.
type Counts struct {
	Stock int64 `json:"stock"`
	Held  int64 `json:"held"`
	Sold  int64 `json:"sold"`

	// Shortfall is the units that are held or sold, but that a count did not find.
	Shortfall int64 `json:"shortfall"`
}

// NewGoods describes a product or a coupon to create.
type NewGoods struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	Stock        int64     `json:"stock"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"` // required for a coupon
	Category     string    `json:"category,omitzero"`       // only for a coupon
	Published    *bool     `json:"published,omitzero"`      // the default is true
	StartsAt     time.Time `json:"starts_at,omitzero"`
	EndsAt       time.Time `json:"ends_at,omitzero"`
	RedeemUntil  time.Time `json:"redeem_until,omitzero"` // only for a coupon
}

// A GoodsEdit changes the settings that it names.
type GoodsEdit struct {
	Name         string               `json:"name,omitzero"`
	Published    *bool                `json:"published,omitzero"`
	StartsAt     Clearable[time.Time] `json:"starts_at,omitzero"`
	EndsAt       Clearable[time.Time] `json:"ends_at,omitzero"`
	PerUserLimit Clearable[int64]     `json:"per_user_limit,omitzero"`
	Category     Clearable[string]    `json:"category,omitzero"`
	RedeemUntil  Clearable[time.Time] `json:"redeem_until,omitzero"`
}

// A Clearable is an edit to an optional setting. The zero value leaves it alone.
type Clearable[T any] struct {
	edited bool
	value  *T
}

// Set returns the edit that gives a setting a value.
func Set[T any](value T) Clearable[T] { return Clearable[T]{true, &value} }

// Clear returns the edit that removes a setting.
func Clear[T any]() Clearable[T] { return Clearable[T]{edited: true} }

// MarshalJSON implements [json.Marshaler].
func (c Clearable[T]) MarshalJSON() ([]byte, error) { return json.Marshal(c.value) }

// An Adjustment has either a Delta, or a Set with an ExpectedVersion.
type Adjustment struct {
	Delta           int64  `json:"delta,omitzero"`
	Set             *int64 `json:"set,omitzero"`
	ExpectedVersion int64  `json:"expected_version,omitzero"`
	Reason          string `json:"reason,omitzero"`
}

// An Entry records the change that gave goods one of their versions.
type Entry struct {
	Version int64     `json:"version"`
	Kind    string    `json:"kind"`
	Change  Counts    `json:"change"`
	Stock   int64     `json:"stock"` // afterwards
	OrderID string    `json:"order_id"`
	ClaimID string    `json:"claim_id"`
	Reason  string    `json:"reason"`
	Actor   string    `json:"actor"` // the API key's name; empty if the service acted, or has no keys
	At      time.Time `json:"at"`
}

// A Shelf is the products or the coupons.
type Shelf struct {
	client *Client
	plural string
}

// Products returns the shelf of products.
func (c *Client) Products() Shelf { return Shelf{c, "products"} }

// Coupons returns the shelf of coupons.
func (c *Client) Coupons() Shelf { return Shelf{c, "coupons"} }

// Create adds goods, or returns [ErrAlreadyExists].
func (s Shelf) Create(ctx context.Context, goods NewGoods, opts ...Option) (*Goods, error) {
	return post[Goods](ctx, s.client, path(s.plural), goods, opts)
}

// Edit changes settings, with effect at once.
func (s Shelf) Edit(ctx context.Context, id string, edit GoodsEdit, opts ...Option) (*Goods, error) {
	return change[Goods](ctx, s.client, http.MethodPatch, path(s.plural, id), edit, opts)
}

// Adjust changes the stock, or returns [ErrVersionConflict] or [ErrInsufficientStock].
func (s Shelf) Adjust(ctx context.Context, id string, by Adjustment, opts ...Option) (*Goods, error) {
	return post[Goods](ctx, s.client, path(s.plural, id, "adjustments"), by, opts)
}

// Get returns goods, or [ErrNotFound].
func (s Shelf) Get(ctx context.Context, id string) (*Goods, error) {
	return get[Goods](ctx, s.client, path(s.plural, id))
}

// List yields the goods with these ids, up to 100, or else all, in order of id.
func (s Shelf) List(ctx context.Context, ids ...string) iter.Seq2[Goods, error] {
	return s.Search(ctx, GoodsFilter{IDs: ids})
}

// Ledger yields every change, oldest first.
func (s Shelf) Ledger(ctx context.Context, id string) iter.Seq2[Entry, error] {
	return s.SearchLedger(ctx, id, LedgerFilter{})
}

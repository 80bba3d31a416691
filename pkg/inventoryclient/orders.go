package inventoryclient

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// A Status is where an order, a claim or a booking stands.
type Status string

// An order is held, confirmed, cancelled or expired. A claim is claimed, held, redeemed
// or revoked. A booking is pending, approved, rejected or cancelled.
const (
	Held      Status = "held"
	Confirmed Status = "confirmed"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Claimed   Status = "claimed"
	Redeemed  Status = "redeemed"
	Revoked   Status = "revoked"
	Pending   Status = "pending"
	Approved  Status = "approved"
	Rejected  Status = "rejected"
)

// An Order is a purchase of one or more products.
type Order struct {
	ID        string    `json:"id"`
	Reference string    `json:"reference"`
	Status    Status    `json:"status"`
	UserID    string    `json:"user_id"`
	Items     []Item    `json:"items"`
	ClaimID   string    `json:"claim_id"`
	CouponID  string    `json:"coupon_id"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ExpiresAt time.Time `json:"expires_at"`
	HeldSince time.Time `json:"held_since"` // zero unless it replaced a hold under --hold-max-per-basket
}

// A Line is a quantity of a product.
type Line struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
}

// An Item is an order's one line for a product.
type Item struct {
	Line
	Returned  int64 `json:"returned"`
	Restocked int64 `json:"restocked"`
}

// NewOrder describes an order to place.
type NewOrder struct {
	Items       []Line `json:"items"`
	UserID      string `json:"user_id,omitzero"`      // needed for a limit or a claim
	Reference   string `json:"reference,omitzero"`    // your own order number
	HoldSeconds int64  `json:"hold_seconds,omitzero"` // zero confirms at once
	ClaimID     string `json:"claim_id,omitzero"`
	Replaces    string `json:"replaces,omitzero"` // a held order, cancelled if this one succeeds
}

// PlaceOrder buys or holds all of the items, or none. A refusal, such as
// [ErrSoldOut], is an [*Error] with the lines that could not be filled.
func (c *Client) PlaceOrder(ctx context.Context, order NewOrder, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders"), order, opts)
}

// ConfirmOrder sells a held order's units, or returns [ErrHoldExpired] or [ErrInvalidState].
func (c *Client) ConfirmOrder(ctx context.Context, id string, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "confirm"), struct{}{}, opts)
}

// RetakeOrder is [Client.ConfirmOrder] for a payment that may be late. It confirms an expired hold
// too, if all of its units and its claim can be had again. Otherwise it is refused as
// [Client.PlaceOrder] is, or with [ErrInvalidState] if it was cancelled, and the buyer is owed a refund.
func (c *Client) RetakeOrder(ctx context.Context, id string, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "confirm"), map[string]bool{"retake": true}, opts)
}

// CancelHold gives up a held order. For a confirmed one it returns [ErrInvalidState].
func (c *Client) CancelHold(ctx context.Context, id string, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "cancel"), struct{}{}, opts)
}

// CancelOrder cancels an order even if it is confirmed.
func (c *Client) CancelOrder(ctx context.Context, id string, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "cancel"), map[string]bool{"allow_confirmed": true}, opts)
}

// ExtendHold makes a hold last this long from now, up to the service's cap.
func (c *Client) ExtendHold(ctx context.Context, id string, seconds int64, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "extend"), map[string]int64{"hold_seconds": seconds}, opts)
}

// A Return is part of a confirmed order. Without Restock, its units stay sold.
type Return struct {
	Items   []Line `json:"items"`
	Restock bool   `json:"restock"`
}

// ReturnItems takes units back, or returns [ErrInvalidState] for more than were bought.
func (c *Client) ReturnItems(ctx context.Context, id string, back Return, opts ...Option) (*Order, error) {
	return post[Order](ctx, c, path("orders", id, "returns"), back, opts)
}

// Order returns an order, or [ErrNotFound].
func (c *Client) Order(ctx context.Context, id string) (*Order, error) {
	return get[Order](ctx, c, path("orders", id))
}

// An OrderFilter picks the orders that match all of its fields that are set.
type OrderFilter struct {
	UserID, ProductID, Reference string
	Status                       Status

	// CreatedFrom is included, and CreatedBefore is not.
	CreatedFrom, CreatedBefore time.Time
}

// Orders yields orders, oldest first.
func (c *Client) Orders(ctx context.Context, by OrderFilter) iter.Seq2[Order, error] {
	query := url.Values{"user_id": {by.UserID}, "product_id": {by.ProductID}, "reference": {by.Reference}, "status": {string(by.Status)}}
	for name, bound := range map[string]time.Time{"created_from": by.CreatedFrom, "created_before": by.CreatedBefore} {
		if !bound.IsZero() {
			query.Set(name, bound.Format(time.RFC3339Nano))
		}
	}
	return list[Order](ctx, c, path("orders"), "orders", query)
}

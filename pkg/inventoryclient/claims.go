package inventoryclient

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// A Claim is one unit of a coupon that a user has taken.
type Claim struct {
	ID        string    `json:"id"`
	CouponID  string    `json:"coupon_id"`
	UserID    string    `json:"user_id"`
	Status    Status    `json:"status"`
	OrderID   string    `json:"order_id"`
	Restocked bool      `json:"restocked"` // when it was revoked
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// NewClaim says who claims a coupon.
type NewClaim struct {
	UserID   string `json:"user_id"`
	Category string `json:"category,omitzero"` // if set, a coupon of another is [ErrNotFound]
}

// ClaimCoupon takes one of a coupon. It is refused as an order is.
func (c *Client) ClaimCoupon(ctx context.Context, couponID string, claim NewClaim, opts ...Option) (*Claim, error) {
	return post[Claim](ctx, c, path("coupons", couponID, "claims"), claim, opts)
}

// RedeemClaim spends a claim outside any order, or returns [ErrClaimUnavailable] or [ErrClaimExpired].
func (c *Client) RedeemClaim(ctx context.Context, id, userID string, opts ...Option) (*Claim, error) {
	return post[Claim](ctx, c, path("claims", id, "redeem"), NewClaim{UserID: userID}, opts)
}

// A Revocation says how a claim is taken back. Without Restock, its unit stays sold.
type Revocation struct {
	Restock bool   `json:"restock,omitzero"`
	Reason  string `json:"reason,omitzero"`
}

// RevokeClaim takes a claim back for good, or returns [ErrInvalidState] if it is held or redeemed.
func (c *Client) RevokeClaim(ctx context.Context, id string, how Revocation, opts ...Option) (*Claim, error) {
	return post[Claim](ctx, c, path("claims", id, "revoke"), how, opts)
}

// Claim returns a claim, or [ErrNotFound].
func (c *Client) Claim(ctx context.Context, id string) (*Claim, error) {
	return get[Claim](ctx, c, path("claims", id))
}

// A ClaimFilter picks the claims that match all of its fields that are set.
type ClaimFilter struct {
	UserID, CouponID string
	Status           Status
}

// Claims yields claims, oldest first.
func (c *Client) Claims(ctx context.Context, by ClaimFilter) iter.Seq2[Claim, error] {
	return list[Claim](ctx, c, path("claims"), "claims", url.Values{"user_id": {by.UserID}, "coupon_id": {by.CouponID}, "status": {string(by.Status)}})
}

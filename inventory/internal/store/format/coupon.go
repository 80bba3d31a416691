package format

import (
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var couponForms = []form{
	value(func(v *stock.Claim) *claim { return (*claim)(v) }),

	command("ClaimCoupon", func(c *stock.ClaimCoupon) *claimCoupon { return (*claimCoupon)(c) }),
	command("Redeem", func(c *stock.Redeem) *redeem { return (*redeem)(c) }),
	command("Revoke", func(c *stock.Revoke) *revoke { return (*revoke)(c) }),
}

type claim struct {
	ID        string            `json:"id"`
	CouponID  string            `json:"coupon_id"`
	UserID    string            `json:"user_id"`
	Status    stock.ClaimStatus `json:"status"`
	OrderID   string            `json:"order_id,omitzero"`
	Restocked bool              `json:"restocked,omitzero"`
	CreatedAt time.Time         `json:"created_at"`
	UpdatedAt time.Time         `json:"updated_at,omitzero"`
}

type claimCoupon struct {
	ID       string `json:"ID,omitzero"`
	CouponID string `json:"coupon_id"`
	UserID   string `json:"user_id"`
	Category string `json:"category,omitzero"`
}

type redeem struct {
	ClaimID string `json:"claim_id"`
	UserID  string `json:"user_id"`
}

type revoke struct {
	ClaimID string `json:"claim_id"`
	Restock bool   `json:"restock,omitzero"`
	Reason  string `json:"reason,omitzero"`
}

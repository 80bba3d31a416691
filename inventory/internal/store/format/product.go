package format

import (
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var productForms = []form{
	value(func(v *stock.Order) *order { return (*order)(v) }),
	value(func(v *stock.Item) *item { return (*item)(v) }),
	value(func(v *stock.Line) *line { return (*line)(v) }),
	value(func(v *stock.Adjustment) *adjustment { return (*adjustment)(v) }),
	value(func(v *stock.AdjustedLine) *adjustedLine { return (*adjustedLine)(v) }),

	command("AdjustMany", func(c *stock.AdjustMany) *adjustMany { return (*adjustMany)(c) }),
	command("PlaceOrder", func(c *stock.PlaceOrder) *placeOrder { return (*placeOrder)(c) }),
	command("Confirm", func(c *stock.Confirm) *confirm { return (*confirm)(c) }),
	command("Cancel", func(c *stock.Cancel) *cancel { return (*cancel)(c) }),
	command("Extend", func(c *stock.Extend) *extend { return (*extend)(c) }),
	command("Expire", func(c *stock.Expire) *expire { return (*expire)(c) }),
	command("Return", func(c *stock.Return) *returnItems { return (*returnItems)(c) }),
}

type order struct {
	ID        string            `json:"id"`
	Reference string            `json:"reference,omitzero"`
	Status    stock.OrderStatus `json:"status"`
	UserID    string            `json:"user_id,omitzero"`
	Items     []stock.Item      `json:"items"`
	ClaimID   string            `json:"claim_id,omitzero"`
	CouponID  string            `json:"coupon_id,omitzero"`
	CreatedAt time.Time         `json:"created_at"`
	UpdatedAt time.Time         `json:"updated_at,omitzero"`
	ExpiresAt time.Time         `json:"expires_at,omitzero"`
	HeldSince time.Time         `json:"held_since,omitzero"`
}

type item struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
	Returned  int64  `json:"returned"`
	Restocked int64  `json:"restocked,omitzero"`
}

type line struct {
	ProductID string `json:"product_id"`
	Quantity  int64  `json:"quantity"`
}

type placeOrder struct {
	ID        string        `json:"ID,omitzero"`
	UserID    string        `json:"user_id,omitzero"`
	Reference string        `json:"reference,omitzero"`
	Lines     []stock.Line  `json:"lines"`
	Hold      time.Duration `json:"hold,omitzero"`
	ClaimID   string        `json:"claim_id,omitzero"`
	Replaces  string        `json:"replaces,omitzero"`
	BasketMax time.Duration `json:"BasketMax,omitzero"`
}

type confirm struct {
	OrderID string `json:"order_id"`
	Retake  bool   `json:"retake,omitzero"`
}

type cancel struct {
	OrderID        string `json:"order_id"`
	AllowConfirmed bool   `json:"allow_confirmed,omitzero"`
}

type extend struct {
	OrderID string        `json:"order_id"`
	Hold    time.Duration `json:"hold"`
	Max     time.Duration `json:"Max,omitzero"`
}

type expire struct {
	OrderIDs  []string         `json:"OrderIDs"`
	Resources []stock.Resource `json:"Resources"`
}

type returnItems struct {
	OrderID string       `json:"order_id"`
	Lines   []stock.Line `json:"lines"`
	Restock bool         `json:"restock,omitzero"`
}

type adjustMany struct {
	Lines  []stock.Adjustment `json:"lines"`
	AsOf   time.Time          `json:"as_of,omitzero"`
	Reason string             `json:"reason,omitzero"`
	Atomic bool               `json:"atomic,omitzero"`
}

type adjustment struct {
	ProductID   string `json:"product_id"`
	Delta       int64  `json:"delta,omitzero"`
	OnHand      *int64 `json:"on_hand,omitzero"`
	AsOfVersion int64  `json:"as_of_version,omitzero"`
}

type adjustedLine struct {
	ProductID string     `json:"product_id"`
	Code      stock.Code `json:"code,omitzero"`
	Stock     int64      `json:"stock,omitzero"`
	Held      int64      `json:"held,omitzero"`
	Shortfall int64      `json:"shortfall,omitzero"`
	Version   int64      `json:"version,omitzero"`
}

package format

import (
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var goodsForms = []form{
	value(func(v *stock.Settings) *settings { return (*settings)(v) }),
	value(func(v *stock.Counts) *counts { return (*counts)(v) }),
	value(func(v *stock.Goods) *goods {
		return &goods{&v.ID, (*settings)(&v.Settings), (*counts)(&v.Counts), &v.Version, &v.CreatedAt, &v.UpdatedAt}
	}),

	command("CreateGoods", func(c *stock.CreateGoods) *createGoods { return (*createGoods)(c) }),
	command("EditGoods", func(c *stock.EditGoods) *editGoods { return (*editGoods)(c) }),
	command("Adjust", func(c *stock.Adjust) *adjust { return (*adjust)(c) }),
}

type settings struct {
	Name         string    `json:"name"`
	Category     string    `json:"category,omitzero"`
	Published    bool      `json:"published"`
	StartsAt     time.Time `json:"starts_at,omitzero"`
	EndsAt       time.Time `json:"ends_at,omitzero"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"`
	RedeemUntil  time.Time `json:"redeem_until,omitzero"`
}

type counts struct {
	Stock int64 `json:"stock"`
	Held  int64 `json:"held"`
	Sold  int64 `json:"sold"`

	Shortfall int64 `json:"shortfall,omitzero"`
}

// goods points into a [stock.Goods], whose embedded structs rule out a conversion.
type goods struct {
	ID *string `json:"id"`
	*settings
	*counts
	Version   *int64     `json:"version"`
	CreatedAt *time.Time `json:"created_at"`
	UpdatedAt *time.Time `json:"updated_at,omitzero"`
}

type createGoods struct {
	Resource stock.Resource `json:"resource"`
	Settings stock.Settings `json:"settings"`
	Stock    int64          `json:"stock"`
}

type editGoods struct {
	Resource     stock.Resource `json:"resource"`
	Name         *string        `json:"name,omitzero"`
	Category     *string        `json:"category,omitzero"`
	Published    *bool          `json:"published,omitzero"`
	StartsAt     *time.Time     `json:"starts_at,omitempty"`
	EndsAt       *time.Time     `json:"ends_at,omitempty"`
	PerUserLimit *int64         `json:"per_user_limit,omitzero"`
	RedeemUntil  *time.Time     `json:"redeem_until,omitempty"`
}

type adjust struct {
	Resource        stock.Resource `json:"resource"`
	Delta           int64          `json:"delta,omitzero"`
	Set             *int64         `json:"set,omitzero"`
	ExpectedVersion *int64         `json:"expected_version,omitzero"`
	Reason          string         `json:"reason,omitzero"`
}

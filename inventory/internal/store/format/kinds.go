package format

import (
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// This file has the formats that name every kind of resource.

var forms = slices.Concat(answerForms, goodsForms, productForms, couponForms, calendarForms, erasureForms)

type outcome struct {
	Refusal  *stock.Refusal        `json:"refusal,omitzero"`
	Goods    *stock.Goods          `json:"goods,omitzero"`
	Adjusted *[]stock.AdjustedLine `json:"adjusted,omitzero"`
	Order    *stock.Order          `json:"order,omitzero"`
	Claim    *stock.Claim          `json:"claim,omitzero"`
	Calendar *stock.EditedCalendar `json:"calendar,omitzero"`
	Booking  *stock.Booking        `json:"booking,omitzero"`
	Erasure  *stock.Erasure        `json:"erasure,omitzero"`
}

// recordIDs are the records that a queued command needs.
type recordIDs struct{ Orders, Claims, Bookings []string }

func (r *recordIDs) byKind() map[stock.Kind]*[]string {
	return map[stock.Kind]*[]string{stock.KindProduct: &r.Orders, stock.KindCoupon: &r.Claims, stock.KindCalendar: &r.Bookings}
}

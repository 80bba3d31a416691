package api

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstock/lockstock/pkg/auth"
)

// roles lists the operations of each role. Those that it does not name are for
// admins alone.
var roles = map[string][]string{
	"checkout": {
		"list-products", "get-product", "list-coupons", "get-coupon", "list-calendars", "get-calendar", "get-slots",
		"place-order", "confirm-order", "cancel-order", "extend-order", "return-items", "list-orders", "get-order",
		"claim-coupon", "redeem-claim", "list-claims", "get-claim",
		"book", "cancel-booking", "list-bookings", "get-booking",
	},
	"reviewer": {
		"list-calendars", "get-calendar", "get-slots", "list-bookings", "get-booking", "review-booking",
	},
}

// ParseRole is the [auth.Grammar] of the inventory's keys.
func ParseRole(word string) (string, error) {
	if word = strings.ToLower(word); roles[word] == nil {
		return "", errors.New("is not checkout, reviewer or admin")
	}
	return word, nil
}

func roleAllows(c auth.Caller, operationID string) bool {
	return c.Granted(func(role string) bool { return slices.Contains(roles[role], operationID) })
}

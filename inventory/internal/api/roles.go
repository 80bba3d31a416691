package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/pkg/auth"
)

// everyRead stands for all the operations that are GETs.
const everyRead = "GET"

// roles lists the operations of each role. Those that it does not name are for
// admins alone.
var roles = map[string][]string{
	"checkout": {
		"list-products", "get-product", "list-coupons", "get-coupon", "list-calendars", "get-calendar", "get-slots",
		"place-order", "confirm-order", "cancel-order", "extend-order", "return-items", "list-orders", "get-order",
		"claim-coupon", "redeem-claim", "list-claims", "get-claim",
		"book", "reschedule-booking", "cancel-booking", "list-bookings", "get-booking",
	},
	"reviewer": {
		"list-calendars", "get-calendar", "get-slots", "list-bookings", "get-booking", "review-booking", "complete-booking",
	},
	"read":  {everyRead},
	"stock": {everyRead, "create-product", "adjust-product", "adjust-many"},
}

// ParseRole is the [auth.Grammar] of the inventory's keys.
func ParseRole(word string) (string, error) {
	if word = strings.ToLower(word); roles[word] == nil {
		return "", errors.New("is not checkout, reviewer, read, stock or admin")
	}
	return word, nil
}

// policy returns the rights of the roles. It learns which operations are GETs as they are added to doc.
func policy(doc *huma.OpenAPI) auth.Policy {
	isRead := map[string]bool{}
	doc.OnAddOperation = append(doc.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		isRead[op.OperationID] = op.Method == http.MethodGet
	})
	return func(c auth.Caller, operationID string) bool {
		return c.Granted(func(role string) bool {
			return slices.Contains(roles[role], operationID) || isRead[operationID] && slices.Contains(roles[role], everyRead)
		})
	}
}

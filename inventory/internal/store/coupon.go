package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// coupons is the [kind] whose records are claims.
type coupons struct{ goods }

func (coupons) name() stock.Kind { return stock.KindCoupon }
func (coupons) table() string    { return "claims" }

func (coupons) locate(ctx context.Context, q querier, ids []any, found func(string, []stock.Resource)) error {
	return claims.eachIn(ctx, q, func(c stock.Claim) { found(c.ID, c.Resources()) }, "id", ids, "")
}

var claimCounts = counts(stock.KindCoupon, stock.ClaimsOfUser, "SELECT coupon_id, user_id, '', COUNT(*) FROM claims")

func (k coupons) load(ctx context.Context, q querier, d *dialect, l *Loaded) error {
	if err := claims.eachIn(ctx, q, func(c stock.Claim) { l.Claims[c.ID] = c }, "id", idsOf(k, l.wanted), ""); err != nil {
		return err
	}
	return claimCounts.using(d, "claims_by_user").
		eachOf(ctx, q, l.setCount, l.uses(stock.ClaimsOfUser), "coupon_id = ? AND user_id", "GROUP BY user_id, coupon_id")
}

func (k coupons) statements(d *dialect, w Write) []*statement {
	return tableStatements(d, k.table(), claimColumns, w.Loaded.Claims, w.Changes.Claims, claimValues)
}

// audit finds the orders that spend one coupon through its claims.
func (coupons) audit(ctx context.Context, q querier, a *auditor) error {
	part := a.Coupons()
	if a.only == "" {
		return errors.Join(claims.each(ctx, q, part.AddClaim, ""), auditedOrders(a).each(ctx, q, part.AddSpender, "WHERE claim_id IS NOT NULL"))
	}
	var spenders []string
	_, id := a.only.Split()
	err := claims.each(ctx, q, func(c stock.Claim) {
		part.AddClaim(c)
		spenders = append(spenders, c.OrderID)
	}, "WHERE coupon_id = ?", id)
	return errors.Join(err, auditedOrders(a).eachIn(ctx, q, part.AddSpender, "id", distinct(spenders), ""))
}

const claimColumns = "id, coupon_id, user_id, status, order_id, restocked, created_ms, updated_ms"

func claimValues(c *stock.Claim) []any {
	return []any{c.ID, c.CouponID, c.UserID, string(c.Status), optional(c.OrderID), c.Restocked, c.CreatedAt.UnixMilli(), updatedValue(c.CreatedAt, c.UpdatedAt)}
}

var claims = view[stock.Claim]{
	query: "SELECT " + claimColumns + " FROM claims",
	scan: func(rows scanner) (c stock.Claim, err error) {
		err = rows.Scan(&c.ID, &c.CouponID, &c.UserID, &c.Status, (*optional)(&c.OrderID), &c.Restocked, (*millis)(&c.CreatedAt), (*millis)(&c.UpdatedAt))
		c.UpdatedAt = cmp.Or(c.UpdatedAt, c.CreatedAt)
		return c, err
	},
}

// Claim returns a claim, or [ErrNotFound].
func (s *Store) Claim(ctx context.Context, id string) (stock.Claim, error) {
	claim, err := claims.one(ctx, s.reader, "id", id)
	return claim, missing(err, "claim", id)
}

// A ClaimFilter picks the claims that match all of its fields that are set.
type ClaimFilter struct {
	UserID, CouponID string
	Status           stock.ClaimStatus
}

// Claims lists claims, oldest first.
func (s *Store) Claims(ctx context.Context, by ClaimFilter, page Page) (found []stock.Claim, next string, err error) {
	var f filter
	f.byFirst(&s.dialect,
		index{"claims_by_user", "user_id", by.UserID},
		index{"claims_by_coupon", "coupon_id", by.CouponID},
		index{"claims_in_status", "status", string(by.Status)},
	)
	return paged(ctx, s.reader, claims, f, "id", func(c stock.Claim) string { return c.ID }, page)
}

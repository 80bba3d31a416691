package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

type coupons struct{}

func (coupons) kind() stock.Kind          { return stock.KindCoupon }
func (coupons) shown(e stock.Entry) entry { return entry{Entry: e, ClaimID: e.RecordID} }

func (s *server) addCoupons() {
	addGoods[coupons, createCoupon, editCoupon, GoodsQuery](s, "Coupons", func(g []stock.Goods, n httpapi.Next) couponList { return couponList{g, n} })
	s.addClaims()
}

type couponList struct {
	Coupons []stock.Goods `json:"coupons"`
	httpapi.Next
}

type createCoupon struct {
	Keyed
	Body struct {
		NewGoods
		PerUserLimit int64   `json:"per_user_limit" minimum:"1" maximum:"1000000000000"`
		Category     id      `json:"category,omitempty"`
		RedeemUntil  instant `json:"redeem_until,omitzero" doc:"When its claims can no longer be spent."`
	}
}

func (in createCoupon) command(*server) (stock.Command, error) {
	cmd := in.Body.create(resourceOf[coupons](in.Body.ID), in.Body.Category, in.Body.PerUserLimit)
	cmd.Settings.RedeemUntil = time.Time(in.Body.RedeemUntil)
	return cmd, nil
}

type editCoupon struct {
	Keyed
	Subject
	Body struct {
		GoodsEdit
		PerUserLimit *int64             `json:"per_user_limit,omitempty" minimum:"1" maximum:"1000000000000"`
		Category     clearable[id]      `json:"category,omitzero"`
		RedeemUntil  clearable[instant] `json:"redeem_until,omitzero"`
	}
}

func (in editCoupon) command(*server) (stock.Command, error) {
	cmd := in.Body.edit(resourceOf[coupons](in.ID), (*string)(in.Body.Category.Value), in.Body.PerUserLimit)
	cmd.RedeemUntil = (*time.Time)(in.Body.RedeemUntil.Value)
	return cmd, nil
}

func (s *server) addClaims() {
	tags := []string{"Claims"}
	claim := func(o stock.Outcome) *stock.Claim { return o.Claim }

	command[claimCoupon](s, huma.Operation{
		OperationID: "claim-coupon", Method: http.MethodPost, Path: "/v1/coupons/{id}/claims", DefaultStatus: http.StatusCreated,
		Summary: "Take one of a coupon for a user", Tags: tags,
	}, claim)
	command[redeemClaim](s, huma.Operation{
		OperationID: "redeem-claim", Method: http.MethodPost, Path: "/v1/claims/{id}/redeem",
		Summary: "Spend a claim outside any order", Tags: tags,
	}, claim)
	command[revokeClaim](s, huma.Operation{
		OperationID: "revoke-claim", Method: http.MethodPost, Path: "/v1/claims/{id}/revoke",
		Summary: "Take back a claim that has not been spent", Tags: tags,
	}, claim)

	browse(s, huma.Operation{OperationID: "list-claims", Path: "/v1/claims", Summary: "List claims, oldest first", Tags: tags}, listClaims)
	query(s, huma.Operation{OperationID: "get-claim", Path: "/v1/claims/{id}", Summary: "Get a claim", Tags: tags},
		func(ctx context.Context, in *Subject) (stock.Claim, error) { return s.Store.Claim(ctx, string(in.ID)) })
}

type claimCoupon struct {
	Keyed
	Subject
	Body struct {
		UserID   id `json:"user_id"`
		Category id `json:"category,omitempty" doc:"A coupon of another category is not found."`
	}
}

func (in claimCoupon) command(*server) (stock.Command, error) {
	return stock.ClaimCoupon{ID: newID(), CouponID: string(in.ID), UserID: string(in.Body.UserID), Category: string(in.Body.Category)}, nil
}

type redeemClaim struct {
	Keyed
	Subject
	Body struct {
		UserID id `json:"user_id" doc:"Must be the claim's owner."`
	}
}

func (in redeemClaim) command(*server) (stock.Command, error) {
	return stock.Redeem{ClaimID: string(in.ID), UserID: string(in.Body.UserID)}, nil
}

type revokeClaim struct {
	Keyed
	Subject
	Body *struct {
		Restock bool   `json:"restock,omitempty" doc:"Let somebody else claim its unit. Otherwise that stays sold."`
		Reason  string `json:"reason,omitempty" maxLength:"1000" doc:"For the coupon's ledger."`
	}
}

func (in revokeClaim) command(*server) (stock.Command, error) {
	cmd := stock.Revoke{ClaimID: string(in.ID)}
	if in.Body != nil {
		cmd.Restock, cmd.Reason = in.Body.Restock, in.Body.Reason
	}
	return cmd, nil
}

type claimQuery struct {
	UserID   id                `query:"user_id"`
	CouponID id                `query:"coupon_id"`
	Status   stock.ClaimStatus `query:"status" enum:"claimed,held,redeemed,revoked"`
	httpapi.Paging
}

type claimList struct {
	Claims []stock.Claim `json:"claims"`
	httpapi.Next
}

func listClaims(ctx context.Context, db store.Browser, in *claimQuery) (out claimList, err error) {
	by := store.ClaimFilter{UserID: string(in.UserID), CouponID: string(in.CouponID), Status: in.Status}
	out.Claims, out.NextCursor, err = db.Claims(ctx, by, store.Page(in.Paging))
	return out, err
}

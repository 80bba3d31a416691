//go:build !short

package e2e

import (
	"crypto/rand"
	"fmt"
	"testing"

	inventory "github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
)

func retakesAndNewBuyersShareTheStock(t *testing.T, d *deployment) {
	const units = 30
	id := newProduct(t, d.Client, units)
	late := wantWinners(t, units, units, "", func(int) (*inventory.Order, error) { return hold(t, d, id, 1) })
	must.Await(t, "the holds to expire", func() bool { return counts(t, d.Client.Products(), id).Held == 0 })

	told := make([]error, units)
	wantWinners(t, 2*units, units, inventory.ErrSoldOut, func(i int) (order *inventory.Order, _ error) {
		if i%2 == 0 {
			return hold(t, d, id, 600)
		}
		order, told[i/2] = d.Client.RetakeOrder(t.Context(), late[i/2].ID)
		return order, told[i/2]
	})
	var retaken int64
	for i, err := range told {
		want := inventory.Expired
		if err == nil {
			want, retaken = inventory.Confirmed, retaken+1
		}
		order, err := d.Client.Order(t.Context(), late[i].ID)
		must.OK(t, err)
		must.Equal(t, "a late order", order.Status, want)
	}
	t.Logf("%d of %d were retaken", retaken, units)
	must.Equal(t, "the product", counts(t, d.Client.Products(), id), inventory.Counts{Held: units - retaken, Sold: retaken})
	wantCleanAudit(t, d)
}

func aClaimIsRevokedOrRedeemedButNotBoth(t *testing.T, d *deployment) {
	const units = 30
	coupon, err := d.Client.Coupons().Create(t.Context(), inventory.NewGoods{ID: rand.Text(), Name: "x", Stock: units, PerUserLimit: 1})
	must.OK(t, err)
	claims := wantWinners(t, units, units, "", func(i int) (*inventory.Claim, error) {
		return d.Client.ClaimCoupon(t.Context(), coupon.ID, inventory.NewClaim{UserID: fmt.Sprint("user", i)})
	})

	var revoked int64
	for n, claim := range claims {
		won, codes := race(t, 2, func(i int) (*inventory.Claim, error) {
			if (n+i)%2 == 0 {
				return d.Client.RedeemClaim(t.Context(), claim.ID, claim.UserID)
			}
			return d.Client.RevokeClaim(t.Context(), claim.ID, inventory.Revocation{Restock: true})
		})
		final, err := d.Client.Claim(t.Context(), claim.ID)
		must.OK(t, err)
		refusal := inventory.ErrInvalidState
		if final.Status == inventory.Revoked {
			refusal, revoked = inventory.ErrClaimUnavailable, revoked+1
		}
		if len(won) != 1 || won[0].Status != final.Status || codes[refusal] != 1 {
			t.Errorf("claim %s is %s, but its callers were told %v", claim.ID, final.Status, codes)
		}
	}
	t.Logf("%d of %d were revoked", revoked, units)
	must.Equal(t, "the coupon", counts(t, d.Client.Coupons(), coupon.ID), inventory.Counts{Stock: revoked, Sold: units - revoked})
	wantCleanAudit(t, d)
}

package traffic

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
)

// redeemTime is how long the claims of the lapsing coupon are good for, from the opening of the shop.
const redeemTime = time.Second

// claim takes one of the visitor's coupon. The user then redeems it, or the shop revokes it, or they race.
func (v *visitor) claim(ctx context.Context) {
	for coupon := range v.units {
		if !v.take(ctx, check.Call{Kind: check.Claim}, "coupons/"+idOf(coupon)+"/claims", inventoryclient.NewClaim{UserID: v.user}) || v.basic {
			return
		}
	}
	switch v.dice.IntN(4) {
	case 0:
		v.redeem(ctx)
	case 1:
		v.revoke(ctx)
	default:
		clerk := *v
		clerk.name, clerk.dice = v.name+"-clerk", rand.New(rand.NewPCG(v.dice.Uint64(), 0))
		var race sync.WaitGroup
		race.Go(func() { clerk.revoke(ctx) })
		race.Go(func() { v.redeem(ctx) })
		race.Wait()
	}
}

func (v *visitor) redeem(ctx context.Context) {
	v.act(ctx, check.Call{Kind: check.Redeem}, "claims", "redeem", map[string]string{"user_id": v.user})
}

func (v *visitor) revoke(ctx context.Context) {
	kind := []check.Kind{check.Revoke, check.Forfeit}[v.dice.IntN(2)]
	v.act(ctx, check.Call{Kind: kind}, "claims", "revoke", map[string]bool{"restock": kind == check.Revoke})
}

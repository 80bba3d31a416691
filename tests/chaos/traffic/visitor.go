package traffic

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
)

const holdTime = time.Second

// A visitor makes one purchase or delivery, and sees it through.
type visitor struct {
	*sale
	name  string // in its keys
	user  string
	via   string // the address of a replica, if it goes past the load balancer
	dice  *rand.Rand
	units check.Units
	asked int    // calls so far
	made  string // the id of its order, claim or booking
}

func (v *visitor) visit(ctx context.Context) {
	errand := v.choose()
	for name := range v.units {
		if !v.room[name].TryAcquire(1) {
			return
		}
		defer v.room[name].Release(1)
	}
	errand(ctx)
}

// choose sets the visitor's units, and returns what to do with them. Deliveries fall
// short of demand, so the scarce products keep selling out.
func (v *visitor) choose() (errand func(context.Context)) {
	few := func() int64 { return 1 + v.dice.Int64N(2) }
	scarce := v.scarce[v.dice.IntN(len(v.scarce))]
	switch percent := v.dice.IntN(100); {
	case percent < 2 && !v.basic:
		v.units, errand = check.Units{v.limited: few()}, v.hold
	case percent < 6 && !v.basic:
		v.units, errand = check.Units{v.voucher: 1}, v.claim
	case percent < 9 && !v.basic:
		v.units, errand = check.Units{v.lapsing: 1}, v.claim
	case percent < 12 && !v.basic:
		v.units, errand = check.Units{v.clinic: 1}, v.attend
	case percent < 25, percent < 42 && v.Plain:
		v.units, errand = check.Units{v.Hot: few()}, v.buy
	case percent < 32:
		v.units, errand = check.Units{v.Hot: few()}, v.hold
	case percent < 42:
		v.units, errand = check.Units{v.Hot: few(), v.scarce[0]: 1, v.scarce[1]: 1}, v.buy
	case percent < 60:
		v.units, errand = check.Units{scarce: few()}, v.buy
	case percent < 70:
		v.units, errand = check.Units{scarce: few()}, v.hold
	case percent < 80:
		v.units, errand = check.Units{scarce: 2 * few()}, v.restock
	case percent < 87 && v.Plain:
		v.units, errand = check.Units{v.limited: few()}, v.buy
	case percent < 87:
		v.units, errand = check.Units{v.limited: few(), v.Hot: 1}, v.buy
	case percent < 93:
		v.units, errand = check.Units{v.coupon: 1}, v.claim
	default:
		v.units, errand = check.Units{v.calendar: 1}, v.book
	}
	return errand
}

func (v *visitor) order(hold time.Duration) inventoryclient.NewOrder {
	order := inventoryclient.NewOrder{UserID: v.user, HoldSeconds: int64(hold.Seconds())}
	for name, quantity := range v.units {
		order.Items = append(order.Items, inventoryclient.Line{ProductID: idOf(name), Quantity: quantity})
	}
	return order
}

func (v *visitor) buy(ctx context.Context) { v.send(ctx, check.Order, "orders", v.order(0)) }

// hold cancels even a hold that has expired, for that tells the checker by when
// its units were back.
func (v *visitor) hold(ctx context.Context) {
	if !v.take(ctx, check.Call{Kind: check.Hold}, "orders", v.order(holdTime)) {
		return
	}
	if v.dice.IntN(2) == 0 {
		v.pause(ctx, holdTime*9/10+upTo(v.dice, holdTime/2)) // to race with the expiry
	}
	if v.dice.IntN(3) == 0 || !v.pay(ctx) {
		v.act(ctx, check.Call{Kind: check.Cancel}, "orders", "cancel", struct{}{})
	}
}

// pay confirms a hold. Some retake it from the first, and the others once they hear that it has expired.
func (v *visitor) pay(ctx context.Context) (paid bool) {
	if v.basic || v.dice.IntN(4) > 0 {
		answer := v.act(ctx, check.Call{Kind: check.Confirm}, "orders", "confirm", struct{}{})
		if answer.Code != "hold_expired" || v.basic {
			return answer.Outcome == check.Succeeded
		}
	}
	return v.act(ctx, check.Call{Kind: check.Retake}, "orders", "confirm", map[string]bool{"retake": true}).Outcome == check.Succeeded
}

// restock goes by the product's own route, or by the warehouse's.
func (v *visitor) restock(ctx context.Context) {
	type line struct {
		ProductID string `json:"product_id"`
		Delta     int64  `json:"delta"`
	}
	for name, quantity := range v.units {
		if v.dice.IntN(2) == 0 || v.Released {
			v.send(ctx, check.Restock, "products/"+idOf(name)+"/adjustments", inventoryclient.Adjustment{Delta: quantity, Reason: "delivery"})
		} else {
			v.send(ctx, check.Restock, "adjustments", map[string][]line{"lines": {{idOf(name), quantity}}})
		}
	}
}

package traffic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
)

// Regulars stay for a whole round. They buy one limited product and give it back, over
// and over, with each call to another replica. They are always near the limit, so a
// replica that has missed what another did soon gives a wrong answer.
const (
	regulars = 4 // two for each user, so that a user's calls sometimes race
	ration   = 5 // the limit
)

// A purchase is an order, and the units of it that a regular still has.
type purchase struct {
	id   string
	kept int64
}

// frequent is one regular.
func (s *sale) frequent(ctx context.Context, number uint64, dice *rand.Rand) {
	var has []purchase
	for turn := 0; s.pause(ctx, upTo(dice, 50*time.Millisecond)); turn++ {
		v := &visitor{
			sale: s, dice: dice, name: fmt.Sprintf("regular%d-%d", number, turn),
			user: fmt.Sprintf("%sregular%d", s.prefix, number/2), via: s.Replicas[turn%len(s.Replicas)],
		}
		if len(has) > 0 && dice.IntN(3) > 0 {
			v.giveBack(ctx, &has[dice.IntN(len(has))])
			has = slices.DeleteFunc(has, func(p purchase) bool { return p.kept == 0 })
			continue
		}
		v.units = check.Units{s.rationed: 1 + dice.Int64N(3)}
		if bought := v.send(ctx, check.Order, "orders", v.order(0)); bought.Outcome == check.Succeeded {
			has = append(has, purchase{bought.Record, v.units[s.rationed]})
		}
	}
}

// giveBack cancels a purchase, or returns one unit of it.
func (v *visitor) giveBack(ctx context.Context, p *purchase) {
	var answer check.Answer
	if kind := []check.Kind{check.Cancel, check.Return, check.WriteOff}[v.dice.IntN(3)]; kind == check.Cancel {
		v.units = check.Units{v.rationed: p.kept}
		answer = v.send(ctx, kind, "orders/"+p.id+"/cancel", map[string]bool{"allow_confirmed": true})
	} else {
		v.units = check.Units{v.rationed: 1}
		answer = v.send(ctx, kind, "orders/"+p.id+"/returns", inventoryclient.Return{Items: v.order(0).Items, Restock: kind == check.Return})
	}
	if answer.Final() {
		p.kept -= v.units[v.rationed]
	}
}

// AwaitRegulars waits until, from now on, each of some replicas has sold to the
// regulars, refused them at their limit, and taken units back in every way.
func (r *Round) AwaitRegulars(ctx context.Context, replicas []string) error {
	type service struct {
		via  string
		kind check.Kind
		code string
	}
	since := time.Now()
	return r.await(ctx, func(h *check.History) string {
		given := map[service]bool{}
		for _, c := range h.Calls {
			if c.Start.After(since) {
				given[service{c.Via, c.Kind, c.Code}] = true
			}
		}
		for _, via := range replicas {
			for _, want := range []service{
				{via, check.Order, ""},
				{via, check.Order, "limit_reached"},
				{via, check.Cancel, ""},
				{via, check.Return, ""},
				{via, check.WriteOff, ""},
			} {
				if !given[want] {
					return fmt.Sprintf("a regular's %+v", want)
				}
			}
		}
		return ""
	})
}

package store_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

const maxPending, reviewStages = 2, 2

const holdMax = 5 * time.Second

var goods = []stock.Resource{"product/a", "product/b", "coupon/c"}

// A player makes up commands about a small world, so that they collide.
type player struct {
	*rand.Rand
	*model
	serial       int
	onlyBookings bool

	// How many of each the model had when the batch began. A caller cannot know the
	// id of a record that is not committed yet.
	orderCount, claimCount, bookingCount int
}

func pick[T any](p *player, from ...T) T { return from[p.IntN(len(from))] }

// recent returns one of the latest records or, now and then, one that does not exist.
func recent[T any](p *player, all []*T, absent T) *T {
	if len(all) == 0 || p.IntN(20) == 0 {
		return &absent
	}
	return pick(p, all[max(len(all)-6, 0):]...)
}

func (p *player) lines() (lines []stock.Line) {
	for range pick(p, 1, 1, 2, 3) {
		lines = append(lines, stock.Line{ProductID: pick(p, "a", "b"), Quantity: 1 + p.Int64N(2)})
	}
	return lines
}

func slots(capacity int64) []stock.Slot {
	return []stock.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: capacity}, {ID: "pm", Start: "13:00", End: "17:00", Capacity: capacity}}
}

func (p *player) command() stock.Command {
	p.serial++
	id := fmt.Sprintf("%06d", p.serial)
	user := fmt.Sprint("u", p.serial/60+p.IntN(3)) // users come and go, or all would reach their limits
	hold := time.Duration(1+p.IntN(4)) * time.Second
	order := recent(p, p.orders[:p.orderCount], modelOrder{id: "absent", user: user})
	claim := recent(p, p.claims[:p.claimCount], modelClaim{id: "absent", user: user})
	if p.onlyBookings || p.IntN(4) == 0 {
		return p.bookingCommand(id, user)
	}
	return pick[stock.Command](p,
		stock.Adjust{Resource: pick(p, goods...), Delta: pick[int64](p, -3, 1, 6)},
		stock.EditGoods{
			Resource: pick(p, goods...), Published: new(p.IntN(8) > 0), PerUserLimit: new(pick[int64](p, 0, 1, 6)),
			RedeemUntil: new(pick(p, time.Time{}, p.now, p.now.Add(hold))),
		},
		stock.PlaceOrder{ID: id, UserID: user, Lines: p.lines()},
		stock.PlaceOrder{ID: id, UserID: user, Lines: p.lines(), Hold: hold},
		stock.PlaceOrder{ID: id, UserID: claim.user, Lines: p.lines(), Hold: pick(p, 0, hold), ClaimID: claim.id},
		stock.PlaceOrder{
			ID: id, UserID: pick(p, order.user, order.user, user), Lines: p.lines(), Hold: hold,
			Replaces: order.id, ClaimID: order.claim, BasketMax: pick(p, 0, holdMax),
		},
		stock.Confirm{OrderID: order.id},
		stock.Confirm{OrderID: order.id, Retake: true},
		stock.Cancel{OrderID: order.id, AllowConfirmed: p.IntN(2) == 0},
		stock.Extend{OrderID: order.id, Hold: hold, Max: holdMax},
		stock.Expire{OrderIDs: []string{order.id}},
		stock.Return{OrderID: order.id, Lines: p.lines()[:1], Restock: p.IntN(2) == 0},
		stock.ClaimCoupon{ID: id, CouponID: "c", UserID: user},
		stock.Redeem{ClaimID: claim.id, UserID: pick(p, claim.user, user)},
		stock.Revoke{ClaimID: claim.id, Restock: p.IntN(2) == 0},
	)
}

func summary(r stock.Reply) string {
	switch {
	case r.Refusal != nil:
		return string(r.Refusal.Code)
	case r.Order != nil:
		return string(r.Order.Status)
	case r.Claim != nil:
		return string(r.Claim.Status)
	case r.Booking != nil:
		return cmp.Or(string(r.Booking.Outcome), string(r.Booking.Stranded), string(r.Booking.Status))
	}
	return ""
}

func newPlayer(t *testing.T, s *store.Store, seed uint64) *player {
	t.Helper()
	m := &model{now: afternoon(), putIn: map[stock.Resource]int64{}, settings: map[stock.Resource]stock.Settings{}, slots: slots(2)}
	for _, r := range goods {
		m.putIn[r], m.settings[r] = 10, stock.Settings{Published: true}
		run(t, s, stock.CreateGoods{Resource: r, Settings: m.settings[r], Stock: m.putIn[r]})
	}
	run(t, s, stock.CreateCalendar{ID: "k", Schedule: stock.Schedule{
		Slots: m.slots, ChangeCutoffMinutes: 60, HorizonDays: 365, MaxPendingPerUser: maxPending, ReviewStages: reviewStages, TimeZone: zone(t, "UTC"),
	}})
	return &player{Rand: rand.New(rand.NewPCG(seed, 0)), model: m}
}

// play runs a batch through the store and through the model, and returns the answers.
func (p *player) play(t *testing.T, s *store.Store, size int) (answers []string) {
	t.Helper()
	p.now = p.now.Add(time.Duration(p.IntN(2)) * time.Second)
	p.orderCount, p.claimCount, p.bookingCount = len(p.orders), len(p.claims), len(p.bookings)
	var requests []stock.Request
	for range size {
		cmd := p.command()
		requests, answers = append(requests, request(t, fmt.Sprint(p.serial), cmd)), append(answers, p.apply(cmd))
	}

	w := decideRequests(t, s, requests...)
	w.Loaded.Now = p.now
	var replies []stock.Reply
	replies, w.Changes = stock.Decide(w.Loaded.State, requests)
	for i, reply := range replies {
		if got := summary(reply); got != answers[i] {
			t.Fatalf("command %d of a batch of %d, %T%+[3]v: got %q, but the model says %q", i+1, size, requests[i].Command, got, answers[i])
		}
	}
	must.OK(t, s.Commit(t.Context(), w))

	for _, r := range goods {
		g, err := s.Goods(t.Context(), r)
		if want := p.counts(r); err != nil || g.Counts != want || g.Stock+g.Held+g.Sold != p.putIn[r] {
			t.Fatalf("after command %d, %v has %+v (%v), but the model has %+v", p.serial, r, g.Counts, err, want)
		}
	}
	return answers
}

func TestRandomBatchesAgreeWithANaiveModel(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			eachStore(t, func(t *testing.T, s *store.Store) {
				p, seen := newPlayer(t, s, seed), map[string]bool{}
				for _, size := range p.Perm(40) {
					for _, size := range []int{size + 1, 1, 2} { // the small ones check each step
						for _, answer := range p.play(t, s, size) {
							seen[answer] = true
						}
					}
				}
				wantCounts(t, s, "a", p.counts("product/a"))

				for _, answer := range []string{
					"held", "confirmed", "cancelled", "expired", "claimed", "redeemed", "pending", "not_found",
					"not_published", "limit_reached", "sold_out", "claim_unavailable", "hold_expired", "invalid_state", "revoked", "claim_expired",
				} {
					if !seen[answer] {
						t.Errorf("no command was answered %q, so the run proves too little", answer)
					}
				}
			})
		})
	}
}

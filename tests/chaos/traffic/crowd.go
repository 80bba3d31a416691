package traffic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/tests/check"
)

// A crowd comes in waves. So each replica has enough commands at once to pass them to the hub,
// and the history stays short.
const (
	WavePeriod = 100 * time.Millisecond
	waveSize   = 36

	maxCrowd = 1024

	// A delivery to the flash sale lasts for less than one wave.
	wavesToADelivery, delivery = 3, 20
)

// rush sends waves of buyers of one unit until the round finishes, and waits for them to leave.
func (s *sale) rush(ctx context.Context, seed uint64) {
	var crowd sync.WaitGroup
	defer crowd.Wait()
	var n uint64
	room := make(chan struct{}, maxCrowd)
	send := func(errand func(*visitor, context.Context), units check.Units) {
		n++
		v := &visitor{sale: s, name: fmt.Sprint("crowd", n), user: s.prefix + "crowd", dice: rand.New(rand.NewPCG(seed, ^n)), units: units}
		select {
		case room <- struct{}{}:
			crowd.Go(func() { errand(v, ctx); <-room })
		default:
		}
	}
	for wave := 1; s.pause(ctx, WavePeriod); wave++ {
		for i := range waveSize {
			if s.Flash == "" {
				send((*visitor).buy, check.Units{s.Hot: 1})
				continue
			}
			send((*visitor).buy, check.Units{s.Flash: 1})
			if i == waveSize/2 && wave%wavesToADelivery == 0 {
				send((*visitor).restock, check.Units{s.Flash: delivery})
			}
		}
	}
}

// AwaitSellOut waits until, since a time, the flash sale has been restocked, has then sold, and has then refused.
func (r *Round) AwaitSellOut(ctx context.Context, since time.Time) error {
	return r.await(ctx, func(h *check.History) string {
		after := since
		for _, want := range []struct {
			kind check.Kind
			code string
		}{{check.Restock, ""}, {check.Order, ""}, {check.Order, "sold_out"}} {
			i := slices.IndexFunc(h.Calls, func(c check.Call) bool {
				return c.Units[r.Flash] > 0 && c.Start.After(after) && c.Kind == want.kind && c.Final() && c.Code == want.code
			})
			if i < 0 {
				return r.Flash + " to be restocked and to sell out"
			}
			after = h.Calls[i].Start
		}
		return ""
	})
}

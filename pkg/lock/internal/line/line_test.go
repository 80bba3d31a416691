package line

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
)

func TestTicketIsGrantedExactlyWhenNoEarlierOneSharesAName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var l Line
	var live []*Ticket
	for step := range 5000 {
		if random.IntN(12) >= len(live) {
			ticket := &Ticket{Fence: lock.Fence(step)}
			for _, n := range random.Perm(8)[:1+random.IntN(3)] {
				ticket.Names = append(ticket.Names, fmt.Sprint(n))
			}
			l.Join(ticket)
			live = append(live, ticket)
		} else {
			i := random.IntN(len(live))
			l.Leave(live[i], live[i])
			live = slices.Delete(live, i, i+1)
		}

		taken := map[string]bool{}
		for _, ticket := range live {
			due := true
			for _, name := range ticket.Names {
				due, taken[name] = due && !taken[name], true
			}
			if closed(ticket.granted) != due {
				t.Fatalf("step %d: ticket %d: due is %v, but granted is not", step, ticket.Fence, due)
			}
		}
		if len(l.queues) != len(taken) {
			t.Fatalf("step %d: %d names are indexed, and %d in use", step, len(l.queues), len(taken))
		}
	}
}

func TestTicketsThatLeaveTogetherAreNotGrantedOnTheWay(t *testing.T) {
	var l Line
	first, second := &Ticket{Fence: 1, Names: []string{"a"}}, &Ticket{Fence: 2, Names: []string{"a"}}
	l.Join(first)
	l.Join(second)
	l.Leave(first, second)
	if closed(second.granted) {
		t.Error("the second ticket was granted")
	}
}

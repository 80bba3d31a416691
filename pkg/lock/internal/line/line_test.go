package line

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstock/lockstock/pkg/lock"
)

// due is the rule as the Request's documentation gives it.
func due(earlier []*Ticket, t *Ticket) bool {
	taken := 0
	for _, other := range earlier {
		switch {
		case !slices.ContainsFunc(t.Names, func(name string) bool { return slices.Contains(other.Names, name) }):
		case t.Mode == lock.Shared && other.Mode == lock.Shared:
		case t.Permits > 0 && other.Permits == t.Permits:
			taken++
		default:
			return false
		}
	}
	return t.Permits == 0 || taken < t.Permits
}

func randomTicket(random *rand.Rand) *Ticket {
	var req lock.Request
	for _, n := range random.Perm(4)[:1+random.IntN(2)] {
		req.Names = append(req.Names, fmt.Sprint(n))
	}
	switch random.IntN(5) {
	case 0, 1:
		req.Mode = lock.Shared
	case 2, 3:
		req.Names, req.Permits = []string{"0"}, 2+random.IntN(5)/4
	}
	return NewTicket(req)
}

func TestTicketIsGrantedExactlyWhenItFitsWithTheEarlierOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var l Line
	var live []*Ticket
	for step := range 5000 {
		if random.IntN(12) >= len(live) {
			ticket := randomTicket(random)
			ticket.Fence = lock.Fence(step)
			l.Join(ticket)
			live = append(live, ticket)
		} else {
			i := random.IntN(len(live))
			l.Leave(live[i], live[i])
			live = slices.Delete(live, i, i+1)
		}

		taken := map[string]bool{}
		for i, ticket := range live {
			for _, name := range ticket.Names {
				taken[name] = true
			}
			if want, ahead := due(live[:i], ticket), l.Ahead(ticket); ticket.holds() != want || want != (len(ahead) == 0) {
				t.Fatalf("step %d: ticket %d: due is %v, granted is %v, and %d are ahead", step, ticket.Fence, want, ticket.holds(), len(ahead))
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

func TestOnlyTheTicketWithTheWrongSizeIsRefused(t *testing.T) {
	var l Line
	for i, c := range []struct {
		permits int
		want    error
	}{{0, nil}, {2, lock.ErrHeld}, {3, lock.ErrPermitsMismatch}, {2, lock.ErrHeld}, {3, lock.ErrPermitsMismatch}, {0, lock.ErrHeld}} {
		ticket := &Ticket{Fence: lock.Fence(i), Names: []string{"a"}, Permits: c.permits}
		l.Join(ticket)
		if err := l.Await(t.Context(), ticket, 0); !errors.Is(err, c.want) {
			t.Errorf("ticket %d: got %v, want %v", i, err, c.want)
		}
	}
}

func TestTicketSurvivesEncoding(t *testing.T) {
	for _, req := range []lock.Request{
		{Names: []string{"a", "b c"}, Owner: "ann"},
		{Names: []string{"shared"}, Mode: lock.Shared},
		{Names: []string{"7"}, Permits: 3},
	} {
		want := NewTicket(req)
		got, err := Decode(0, want.Encode())
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Ticket{})); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestOtherTextIsNotATicket(t *testing.T) {
	now := time.Now().Format(time.RFC3339)
	for _, text := range []string{"", now + "\nann\nshared\n0", "noon\nann\nshared\n0\na", now + "\nann\nsole\n0\na", now + "\nann\nshared\nfew\na"} {
		if _, err := Decode(1, text); err == nil {
			t.Errorf("%q was decoded", text)
		}
	}
}

// Each turn, the first of a thousand tickets for one name leaves and another joins.
func BenchmarkLongLine(b *testing.B) {
	for name, req := range map[string]lock.Request{"exclusive": {}, "shared": {Mode: lock.Shared}, "semaphore": {Permits: 500}} {
		b.Run(name, func(b *testing.B) {
			req.Names = []string{"hot"}
			var l Line
			var last lock.Fence
			join := func() {
				t := NewTicket(req)
				last++
				t.Fence = last
				l.Join(t)
			}
			for range 1000 {
				join()
			}
			for b.Loop() {
				l.Leave(l.queues["hot"].tickets[0])
				join()
			}
		})
	}
}

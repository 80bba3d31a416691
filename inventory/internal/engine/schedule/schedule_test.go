package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// submit reports whether a command whose caller will wait for a minute is queued.
func submit(s *Scheduler[int], resources ...stock.Resource) bool {
	return s.Submit(noon, NewCommand(0, resources...), noon.Add(time.Minute))
}

// wantStart wants the next actions to start one batch, on just these resources.
func wantStart(t *testing.T, s *Scheduler[int], want ...stock.Resource) *Batch {
	t.Helper()
	started := s.Actions().Start
	if len(started) != 1 {
		t.Fatalf("%d batches started, want one on %q", len(started), want)
	}
	if got := started[0].Resources; !slices.Equal(got, want) {
		t.Fatalf("a batch started on %q, want %q", got, want)
	}
	return started[0]
}

func TestBlockedProductsStayInOneBatchAtFirst(t *testing.T) {
	s := New[int](100, 1000)
	submit(s, "a", "b", "c", "d", "e")
	s.Finish(noon, wantStart(t, s, "a", "b", "c", "d", "e"), nil, []stock.Resource{"a", "b", "c", "d"})
	wantStart(t, s, "a", "b", "c", "d")
}

func TestBlockedOrdersLeaveRoomForOthers(t *testing.T) {
	s := New[int](100, 80)
	submit(s, "a", "z")
	s.Tick(s.Actions().Wake)
	for i := range 100 {
		submit(s, "a", "b", stock.Resource(strconv.Itoa(i)))
		submit(s, "z")
	}
	if s.Len() != 60 || !submit(s, "b") {
		t.Errorf("%d blocked orders left no room for one that needs only b", s.Len())
	}
}

func TestOrderForTwoProductsKeepsItsPlaceUnlessOneIsBlocked(t *testing.T) {
	for writing, want := range map[bool][]stock.Resource{true: {"c"}, false: {"a", "c"}} {
		s := New[int](10, 10)
		submit(s, "b")
		if onB := wantStart(t, s, "b"); writing {
			s.Admit(noon, onB)
		}
		submit(s, "a", "b")
		submit(s, "a")
		submit(s, "c")
		s.Tick(s.Actions().Wake)
		wantStart(t, s, want...)
	}
}

func TestCommandThatWouldWaitTooLongIsRefusedAtOnce(t *testing.T) {
	s := New[int](2, 100)
	s.pace = 20 * time.Second // so that one batch ahead fits in half of a minute, and two do not
	for i := range 5 {
		must.Equal(t, fmt.Sprintf("Submit, with %d commands ahead", i), submit(s, "a"), i < 4)
	}
	onA := wantStart(t, s, "a")
	if !submit(s, "b") {
		t.Error("a command with nothing ahead of it was refused")
	}
	served := len(s.Admit(noon, onA))
	s.Finish(noon, onA, nil, nil)
	for _, b := range s.Actions().Start {
		served += len(s.Admit(noon, b))
	}
	must.Equal(t, "queued commands that were served", served, 5)
}

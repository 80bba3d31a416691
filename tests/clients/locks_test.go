//go:build !short

package clients

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

var noWait = new(0)

// Each worker reads a file and writes it back with one more line, so any overlap loses a line.
func TestTheThreeClientsExcludeEachOtherAndThemselves(t *testing.T) {
	const workers, times = 3, 10
	s, file := newScene(t, golang), must.Write(t, "fences", "")
	gate := s.take()
	var clients []*program
	for _, l := range []language{golang, java, node} {
		c := s.start(l.argv...)
		c.do(command{Op: "open", URLs: []string{urlOf(standing)}}, "opened")
		c.send(command{Op: "append", File: file, Workers: workers, Times: times})
		clients = append(clients, c)
	}
	s.awaitWaiters(len(clients) * workers)
	s.release(gate)
	for _, c := range clients {
		c.want("appended")
	}

	var fences []lock.Fence
	for line := range strings.FieldsSeq(must.Read(t, file)) {
		fences = append(fences, lock.Fence(must.Get(strconv.ParseInt(line, 10, 64))))
	}
	must.Equal(t, "lines", len(fences), len(clients)*workers*times)
	s.wantRising(fences...)
}

func TestEveryKindOfRequest(t *testing.T) {
	onEach(t, func(s *scene) {
		c := s.client(urlOf(standing))
		rivalTakes := func(req lock.Request) *lock.Lease {
			req.Names = []string{s.name}
			lease, err := s.rival.AcquireRequest(s.Context(), req)
			must.OK(s, err)
			return lease
		}

		reader := rivalTakes(lock.Request{Mode: lock.Shared})
		c.do(command{Op: "acquire", Wait: noWait}, "failed lock_held", "rival")
		c.do(command{Op: "acquire", Wait: new(200)}, "failed lock_held", "rival")
		c.do(command{Op: "acquire", Wait: noWait, Mode: lock.Shared}, "granted")
		c.release()
		s.release(reader)

		permit := rivalTakes(lock.Request{Permits: 2})
		c.do(command{Op: "acquire", Permits: 3}, "failed permits_mismatch")
		c.do(command{Op: "acquire", Permits: 2}, "granted")
		c.release()
		s.release(permit)

		c.do(command{Op: "acquire", Names: []string{s.name + " too", s.name}}, "granted")
		locks, err := s.rival.List(s.Context(), s.name)
		must.OK(s, err)
		must.Equal(s, "locks held", len(locks), 2)
		if owner := s.status().Holders[0].Owner; !strings.HasSuffix(owner, fmt.Sprint(":", c.cmd.Process.Pid)) {
			s.Errorf("the owner is %q, want host:pid", owner)
		}
		c.release()
		c.release()
		c.do(command{Op: "check"}, "held false")
		s.wantFree()

		c.do(command{Op: "acquire", Names: []string{" padded"}}, "failed invalid", "name")
		c.do(command{Op: "acquire", Names: []string{}}, "failed invalid", "names")
		c.do(command{Op: "acquire", Wait: new(-1)}, "failed", "wait")
		c.do(command{Op: "acquire", TTL: 1}, "failed", "100")

		holder := s.take()
		c.send(command{Op: "acquire"})
		s.awaitWaiters(1)
		c.do(command{Op: "cancel"}, "cancelled")
		s.awaitWaiters(0)
		s.release(holder)
		s.wantFree()
	})
}

func TestOncePer(t *testing.T) {
	onEach(t, func(s *scene) {
		const hour = 3_600_000
		via := s.proxy(standing)
		c := s.client(via.url, urlOf(standing))
		me := fmt.Sprint(":", c.cmd.Process.Pid, " ")

		holder := s.take()
		c.do(command{Op: "once", Period: hour}, "skipped rival held")
		s.release(holder)
		c.do(command{Op: "once", Period: hour}, "ran")
		s.wantFree()
		_, ago, _ := strings.Cut(c.do(command{Op: "once", Period: hour}, "skipped", me), me)
		if ms, err := strconv.Atoi(ago); err != nil || ms > hour {
			s.Errorf("the last run began %q ms ago", ago)
		}
		c.do(command{Op: "once", Period: 0}, "failed")

		brief := command{Op: "once", Names: []string{s.name + " brief"}, Period: 1000}
		c.do(brief, "ran")
		must.Await(s, "the period's end", func() bool { c.send(brief); return strings.HasPrefix(c.next(), "ran") })

		// The run is recorded, and its client never hears of it. At most once is then not at all.
		via.harm(acquiring, loseAnswer)
		c.do(command{Op: "once", Names: []string{s.name + " unheard"}, Period: hour}, "skipped", me)
	})
}

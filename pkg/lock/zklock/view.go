package zklock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/internal/line"
)

const parallelReads = 16

// A view is a session's copy of the line. It is kept up to date while the session
// has a ticket, and otherwise only on request.
type view struct {
	line  line.Line
	stale chan struct{}

	signal
	tickets         map[string]*line.Ticket // by node; nil once the session has ended
	asked, answered int                     // counts of requests to refresh
}

func newView() *view {
	return &view{stale: make(chan struct{}, 1), tickets: map[string]*line.Ticket{}}
}

func (v *view) wake() {
	select {
	case v.stale <- struct{}{}:
	default:
	}
}

// refresh waits for a listing that began after the call, or until enough is true.
func (v *view) refresh(ctx context.Context, enough func() bool) error {
	v.Lock()
	v.asked++
	request := v.asked
	v.Unlock()
	v.wake()
	return v.until(ctx, func() bool { return v.answered >= request || enough() })
}

// find returns a ticket that the session has written.
func (v *view) find(ctx context.Context, node string) (*line.Ticket, error) {
	if err := v.refresh(ctx, func() bool { return v.tickets[node] != nil }); err != nil {
		return nil, err
	}
	if t := v.ticket(node); t != nil {
		return t, nil
	}
	return nil, line.ErrGone
}

func (v *view) ticket(node string) *line.Ticket {
	v.Lock()
	defer v.Unlock()
	return v.tickets[node]
}

func (v *view) list(prefix string) []lock.Status {
	v.Lock() // so as not to see half of an update
	defer v.Unlock()
	return v.line.List(prefix)
}

// holders returns the nodes of the tickets that hold name.
func (v *view) holders(name string) []string {
	v.Lock()
	defer v.Unlock()
	return line.HolderKeys(&v.line, name, v.tickets, func(t *line.Ticket) *line.Ticket { return t })
}

// clear ends every ticket, for good.
func (v *view) clear() {
	v.update(func() {
		v.line.Leave(slices.Collect(maps.Values(v.tickets))...)
		v.tickets = nil
	})
}

// replace makes now the whole line, in answer to the requests up to asked.
func (v *view) replace(now map[string]*line.Ticket, asked int) {
	v.update(func() {
		if v.tickets == nil {
			return
		}
		v.line.Leave(missing(v.tickets, now)...)
		for _, t := range missing(now, v.tickets) {
			v.line.Join(t)
		}
		v.tickets, v.answered = now, asked
	})
}

// missing returns, in order of arrival, the tickets in these that are not in those.
func missing(these, those map[string]*line.Ticket) (tickets []*line.Ticket) {
	for node, t := range these {
		if those[node] == nil {
			tickets = append(tickets, t)
		}
	}
	slices.SortFunc(tickets, func(a, b *line.Ticket) int { return cmp.Compare(a.Fence, b.Fence) })
	return tickets
}

// follow keeps the view until the session ends.
func (s *session) follow() {
	v := s.view
	for {
		select {
		case <-v.stale:
		case <-s.life.Done():
			return
		}
		v.Lock()
		asked, wanted := v.asked, v.asked > v.answered
		v.Unlock()
		if !wanted && s.idle() {
			continue
		}
		var now map[string]*line.Ticket
		err := s.retry(s.life, func() (err error) {
			now, err = s.readLine()
			return err
		})
		if err != nil { // the namespace was deleted, or closed to this identity
			s.end(fmt.Errorf("%s: %w", s.dir, err))
			return
		}
		v.replace(now, asked)
	}
}

// readLine lists the tickets, reads those that are new, and watches for the next
// change, which [session.notice] hears of.
func (s *session) readLine() (map[string]*line.Ticket, error) {
	nodes, _, _, err := s.conn.ChildrenW(s.dir)
	if err != nil {
		return nil, err
	}
	tickets := make([]*line.Ticket, len(nodes))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, node := range nodes {
		if tickets[i] = s.view.ticket(node); tickets[i] == nil {
			reads.Go(func() (err error) {
				tickets[i], err = s.readTicket(node)
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	now := make(map[string]*line.Ticket, len(nodes))
	for i, t := range tickets {
		if t != nil {
			now[nodes[i]] = t
		}
	}
	return now, nil
}

// readTicket returns nil for a ticket that has gone since it was listed.
func (s *session) readTicket(node string) (t *line.Ticket, err error) {
	if err := s.link.ready(s.life); err != nil {
		return nil, err
	}
	text, stat, err := s.conn.Get(s.path(node))
	if err == nil {
		t, err = line.Decode(lock.Fence(stat.Czxid), string(text))
	}
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("%s: %w", s.path(node), err)
	}
	return t, nil
}

package redlock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A panel is one connection to each of a driver's servers.
type panel []*node

// A poll puts one call to every node and collects the answers.
type poll struct {
	nodes panel
	call  call

	// cursors, if there are any, are a last argument for each node.
	cursors []string

	// patient polls wait for a silent node even when a majority has answered.
	patient bool

	ctx   context.Context // ends with the caller's, after lock.CallTimeout, or with close
	close context.CancelFunc

	started  sync.Once
	answered []chan struct{} // by node
	quorate  chan struct{}   // closed when a majority has said yes or no

	mu      sync.Mutex
	answers []answer // by node
	heard   int      // how many said yes or no
	watcher func(node int, a answer)
}

// newPoll returns a poll that has not started. The caller must close it.
func (nodes panel) newPoll(ctx context.Context, c call) *poll {
	p := &poll{nodes: nodes, call: c, quorate: make(chan struct{})}
	p.ctx, p.close = context.WithTimeout(ctx, lock.CallTimeout)
	for _, n := range p.nodes {
		p.answered = append(p.answered, make(chan struct{}))
		p.answers = append(p.answers, n.silence)
	}
	return p
}

func majority(nodes int) int { return nodes/2 + 1 }

// blocking is how many nodes leave too few for a majority.
func blocking(nodes int) int { return nodes - majority(nodes) + 1 }

// start queues the call for all the nodes at once, so that on each it comes before
// whatever the caller does about the first answers.
func (p *poll) start() {
	p.started.Do(func() {
		for i, n := range p.nodes {
			c := p.call
			if p.cursors != nil {
				c.args = append(slices.Clip(c.args), p.cursors[i])
			}
			c.awaited, c.answered = p.ctx, func(a answer) { p.record(i, a) }
			n.send(&c)
		}
	})
}

func (p *poll) record(node int, a answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers[node] = a
	if p.watcher != nil {
		p.watcher(node, a)
	}
	close(p.answered[node])
	if a.err == nil {
		if p.heard++; p.heard == majority(len(p.nodes)) {
			close(p.quorate)
		}
	}
}

// await returns a node's answer, unless it is not worth waiting for.
func (p *poll) await(node int) answer {
	p.start()
	quorate := p.quorate
	if p.patient {
		quorate = nil
	}
	var giveUp <-chan time.Time
	for {
		select {
		case <-quorate:
			quorate, giveUp = nil, time.After(p.nodes[node].patienceLeft())
			continue
		case <-p.answered[node]:
		case <-giveUp:
		case <-p.ctx.Done():
		}
		p.mu.Lock()
		a := p.answers[node]
		p.mu.Unlock()
		return a
	}
}

func (p *poll) awaitAll() {
	for node := range p.nodes {
		p.await(node)
	}
}

// ask returns all the answers that are worth waiting for, and fails unless a
// majority gave one.
func (nodes panel) ask(ctx context.Context, c call, cursors ...string) (tally, error) {
	if err := ctx.Err(); err != nil {
		return tally{}, err
	}
	p := nodes.newPoll(ctx, c)
	defer p.close()
	p.cursors = cursors
	p.awaitAll()
	t := p.tally()
	if !t.quorate() {
		return t, t.failure(ctx)
	}
	return t, nil
}

// watch calls f, which must not block, with each yes or no: now for those that have
// come, and later for the stragglers'.
func (p *poll) watch(f func(node int, a answer)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watcher = func(node int, a answer) {
		if a.err == nil {
			f(node, a)
		}
	}
	for node, a := range p.answers {
		p.watcher(node, a)
	}
}

// A tally is a poll's answers at one moment.
type tally struct {
	answers []answer   // by node
	yes, no [][]string // the results that came with each
}

func (p *poll) tally() tally {
	p.mu.Lock()
	t := tally{answers: slices.Clone(p.answers)}
	p.mu.Unlock()
	for _, a := range t.answers {
		if a.yes {
			t.yes = append(t.yes, a.results)
		} else if a.no() {
			t.no = append(t.no, a.results)
		}
	}
	return t
}

func (t tally) heard() int    { return len(t.yes) + len(t.no) }
func (t tally) quorate() bool { return t.heard() >= majority(len(t.answers)) }
func (t tally) refuted() bool { return len(t.no) >= blocking(len(t.answers)) }

// failure explains a poll that decided nothing.
func (t tally) failure(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The causes are only text: a socket's timeout must not pass for the caller's.
	var causes []string
	for _, a := range t.answers {
		if a.err != nil {
			causes = append(causes, a.err.Error())
		}
	}
	return fmt.Errorf("%w: %d of %d nodes answered: %s", lock.ErrUnavailable, t.heard(), len(t.answers),
		cmp.Or(strings.Join(causes, "; "), "too late for the TTL"))
}

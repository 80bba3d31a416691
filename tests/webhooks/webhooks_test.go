//go:build !short

package webhooks

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

func TestEachEndpointGetsItsEventsInOrderWhileOthersAreDead(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		deliver(t, stack.Plan{})
	})
	cluster.EachFlavor(t, func(t *testing.T, flavor cluster.Flavor) {
		t.Parallel()
		deliver(t, onSQL(t, flavor))
	})
}

func deliver(t *testing.T, p stack.Plan) {
	all, products := newReceiver(t, http.StatusOK), newReceiver(t, http.StatusOK)
	failing, silent := newReceiver(t, http.StatusServiceUnavailable), newReceiver(t, silence)
	file := must.Write(t, "inventory.yaml", fmt.Sprintf(`
webhook_timeout: 1m
webhooks:
  - {name: products, url: %q, secret: [%s, %s], types: [product.*]}
  - {name: failing, url: %q, secret: [%s, %s]}
  - {name: silent, url: %q, secret: %s}
`, products.url, products.secret, newSecret(), failing.url, newSecret(), failing.secret, silent.url, silent.secret))
	p.Replicas, p.Flags = 2, append(all.flags(), "--config", file)
	d := deploy(t, p)
	silent.awaitMessages(t, 1)
	failing.awaitMessages(t, 1)

	const orders = 300 // more than a message holds
	d.sell(orders)
	must.OK(t, d.Client.CreateProduct(t.Context(), "teapot", 1))
	all.awaitEvents(t, d.feed(""))
	products.awaitEvents(t, d.feed("type=product.*"))
	must.Equal(t, "the messages to an endpoint that has yet to answer", len(silent.received()), 1)

	for _, replica := range d.Replicas {
		s := failing.awaitStatus(t, replica, func(s status) bool { return s.Failures > 0 })
		must.Equal(t, "the lag", s.LagEvents, orders+2)
		must.Equal(t, "it is active, and some time behind", s.Active && s.LagSeconds > 0, true)
		must.Contain(t, "the last error", s.LastError, "503")
		awaitMetric(t, replica, `inventory_webhook_lag_seconds{webhook="failing"}`)
	}

	failing.answer.Store(http.StatusOK)
	failing.awaitEvents(t, d.feed(""))
	attempts := failing.received()
	accepted := slices.IndexFunc(attempts, func(m message) bool { return m.Accepted })
	must.Equal(t, "the id of a message that was sent again", attempts[accepted].ID, attempts[0].ID)

	for _, replica := range d.Replicas {
		for _, r := range []*receiver{all, products, failing} {
			must.Equal(t, "the lag of an endpoint that has caught up", r.awaitStatus(t, replica, caughtUp).LagSeconds, 0)
		}
		shown := must.Get(replica.Log()) + get(t, replica.Addr, "/v1/webhooks").Body + get(t, replica.Addr, "/metrics").Body
		for _, secret := range []string{token, all.secret, failing.secret} {
			must.Omit(t, "the log, the list and the metrics", shown, strings.TrimPrefix(secret, "whsec_"))
		}
	}
}

// A short timeout is a short lease.
const shortTimeout = "--webhook-timeout=3s"

// interrupt starts a sender, and stops it with a fault while it waits for an answer. It returns
// when a successor has sent that message again, and all that followed.
func (d deployment) interrupt(r *receiver, fault func(*cluster.Process)) (sender, successor *cluster.Process) {
	t := d.t
	sender = d.addReplica(append(r.flags(), shortTimeout)...)
	r.awaitStatus(t, sender, caughtUp)
	before := len(r.received())
	r.answer.Store(silence)
	d.sell(1)
	r.awaitMessages(t, before+1)
	fault(sender)

	r.answer.Store(http.StatusOK)
	d.sell(20)
	successor = d.addReplica(r.flags()...)
	r.awaitEvents(t, d.feed(""))
	since := r.received()[before:]
	accepted := slices.IndexFunc(since, func(m message) bool { return m.Accepted })
	must.Equal(t, "the id of the successor's first message", since[accepted].ID, since[0].ID)
	return sender, successor
}

func TestAnotherReplicaSendsWhatAKilledSenderHadBegun(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusOK)
	deploy(t, stack.Plan{}).interrupt(r, (*cluster.Process).Kill)
}

func TestAFrozenSenderCannotMoveTheCursorBack(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusOK)
	d := deploy(t, onSQL(t, cluster.Preferred)) // a frozen process can keep all of SQLite locked
	frozen, successor := d.interrupt(r, func(p *cluster.Process) { must.OK(t, p.Freeze()) })
	before := r.awaitStatus(t, successor, caughtUp)
	stop(t, successor) // so that nobody mends the damage
	sent := len(r.received())

	must.OK(t, frozen.Thaw())
	stop(t, frozen)
	must.Equal(t, "the cursor", r.awaitStatus(t, d.Replicas[0], func(status) bool { return true }).Cursor, before.Cursor)
	must.Equal(t, "the messages", len(r.received()), sent)
}

func TestAnEndpointThatReturnsAfterItsEventsWerePrunedReportsTheGap(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusOK)
	d := deploy(t, stack.Plan{})
	other, early := d.Replicas[0], d.feed("") // which has no webhook of its own
	sender := d.addReplica(r.flags()...)
	r.awaitStatus(t, other, caughtUp)
	stop(t, sender)

	const missed = 5
	d.sell(missed)
	pruner := d.addReplica("--events-keep=1s")
	must.Await(t, "the pruning", func() bool { return len(d.feed("")) == 0 })
	stop(t, pruner)
	d.sell(3)
	removed := r.awaitStatus(t, other, func(s status) bool { return !s.Active })
	must.Omit(t, "the metrics of a replica without the endpoint", get(t, other.Addr, "/metrics").Body, removed.Name)

	must.OK(t, sender.Start(t.Context()))
	r.awaitEvents(t, append(early, d.feed("")...))
	s := r.awaitStatus(t, other, caughtUp)
	must.Equal(t, "the gaps and their events", [2]int{s.Gaps, s.MissedEvents}, [2]int{1, missed})
	awaitMetric(t, sender, fmt.Sprintf("inventory_webhook_gaps_total{webhook=%q}", s.Name))
	must.Contain(t, "the log", must.Get(sender.Log()), "a webhook has missed events")
}

func TestANamedEndpointKeepsItsPlaceWhenARollChangesItsURL(t *testing.T) {
	t.Parallel()
	old, moved := newReceiver(t, http.StatusOK), newReceiver(t, http.StatusOK)
	named := func(r *receiver) string {
		return fmt.Sprintf("--webhooks=[{name: mail, url: %q, secret: %s}]", r.url, r.secret)
	}
	d := deploy(t, stack.Plan{})
	leaving := d.addReplica(named(old))
	old.awaitStatus(t, leaving, caughtUp)
	d.addReplica(named(moved))
	d.sell(20)
	stop(t, leaving)
	d.sell(1)

	moved.awaitStatus(t, d.Replicas[0], caughtUp)
	must.Match(t, "the events at both URLs", append(old.accepted(), moved.accepted()...), d.feed(""))
}

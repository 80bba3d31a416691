package manual

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

// keepIndex publishes each product's counts, and then every change to them, until ctx ends.
func keepIndex(ctx context.Context, client *inventoryclient.Client, publish func(inventoryclient.Tally)) error {
	versions := map[string]int64{}
	take := func(counts inventoryclient.Tally) {
		if counts.Version > versions[counts.ID] {
			versions[counts.ID] = counts.Version
			publish(counts)
		}
	}

	start, err := client.Events(ctx, inventoryclient.EventQuery{After: inventoryclient.Latest})
	if err != nil {
		return err
	}
	for product, err := range client.Fresh().Products().List(ctx) {
		if err != nil {
			return err
		}
		take(inventoryclient.Tally{ID: product.ID, Counts: product.Counts, Version: product.Version})
	}

	changes := inventoryclient.EventQuery{After: start.NextCursor, Types: []string{"product.*", "order.*"}}
	for event, err := range client.Follow(ctx, changes) {
		if errors.Is(err, inventoryclient.ErrUnavailable) || errors.Is(err, inventoryclient.ErrBusy) {
			log.Print(err) // Follow goes on from the same place, unless ctx has ended
			continue
		} else if err != nil {
			return err
		}
		for _, counts := range event.Data.Counts {
			take(counts)
		}
	}
	return ctx.Err()
}

// receiver calls remind for each order whose hold ran out, at least once.
func receiver(hook *standardwebhooks.Webhook, remind func(orderID string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 8<<20))
		if err != nil || hook.Verify(body, r.Header) != nil {
			http.Error(w, "not from the inventory", http.StatusUnauthorized)
			return
		}
		var delivery struct{ Events []inventoryclient.Event }
		if err := json.Unmarshal(body, &delivery); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, event := range delivery.Events {
			if event.Type != "order.expired" {
				continue
			}
			if err := remind(event.Subject); err != nil {
				http.Error(w, "try again", http.StatusServiceUnavailable)
				return
			}
		}
	}
}

func TestTheIntegrationsCodeIsWhatThePageShows(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(must.Read(t, "../../docs/integration.md"), -1)
	must.Equal(t, "the blocks of Go", len(blocks), 2)
	for _, block := range blocks {
		must.Contain(t, "this file", must.Read(t, "integration_test.go"), block[1])
	}
}

func TestTheIntegrationKeepsItsIndexAndHearsOfAnExpiry(t *testing.T) {
	t.Parallel()
	const secret = "whsec_YSB0ZXN0J3Mgc2VjcmV0IG9mIDMyIGJ5dGVzIGxvbmc="
	var reminded, index sync.Map
	endpoint := httptest.NewServer(receiver(must.Get(standardwebhooks.NewWebhook(secret)), func(orderID string) error {
		reminded.Store(orderID, true)
		return nil
	}))
	t.Cleanup(endpoint.Close)
	client := stack.ForTest(t, stack.Plan{Flags: []string{"--webhook-url", endpoint.URL, "--webhook-secret", secret}}).Client.Client
	must.Get(client.Products().Create(t.Context(), inventoryclient.NewGoods{ID: "kettle", Name: "Kettle", Stock: 10}))
	one := []inventoryclient.Line{{ProductID: "kettle", Quantity: 1}}
	held := must.Get(client.PlaceOrder(t.Context(), inventoryclient.NewOrder{Items: one, HoldSeconds: 1}))

	ctx, stop := context.WithCancel(t.Context())
	sellOnce := sync.OnceFunc(func() { must.Get(client.PlaceOrder(ctx, inventoryclient.NewOrder{Items: one})) })
	ended := make(chan error, 1)
	go func() {
		ended <- keepIndex(ctx, client, func(counts inventoryclient.Tally) {
			index.Store(counts.ID, counts.Counts)
			sellOnce() // between the list and the feed
		})
	}()
	must.Eventually(t, func() error {
		counts, _ := index.Load("kettle")
		if _, heard := reminded.Load(held.ID); !heard || counts != (inventoryclient.Counts{Stock: 9, Sold: 1}) {
			return fmt.Errorf("the index has %+v; the expiry was heard of: %t", counts, heard)
		}
		return nil
	})
	stop()
	must.Is(t, <-ended, context.Canceled)
	must.Eventually(t, func() error {
		hooks := must.Get(client.Webhooks(t.Context()))
		if len(hooks) != 1 || hooks[0].Origin != endpoint.URL || !hooks[0].Active || hooks[0].Cursor == "" || hooks[0].LagEvents > 0 {
			return fmt.Errorf("the webhooks are %+v, want one that has caught up", hooks)
		}
		return nil
	})
}

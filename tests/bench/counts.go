package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	mostLines = 1000 // of a request

	bestSellers          = 20
	openingStock, onHand = 2_000_000, 1_000_000 // so that every count changes its product
)

type adjustment struct {
	ProductID string `json:"product_id"`
	Delta     int    `json:"delta,omitzero"`
	OnHand    int    `json:"on_hand,omitzero"`
}

type adjustments struct {
	Lines []adjustment `json:"lines"`
	AsOf  time.Time    `json:"as_of,omitzero"`
}

// send returns how many of the lines were refused.
func (a adjustments) send(ctx context.Context, client *shop.Client) (refused int, err error) {
	var applied struct{ Lines []struct{ Code string } }
	answer, err := client.Post(ctx, "/v1/adjustments", "", a)
	if err == nil {
		err = answer.Decode(http.StatusCreated, &applied)
	}
	return len(a.Lines) - len(slices.DeleteFunc(applied.Lines, func(l struct{ Code string }) bool { return l.Code != "" })), err
}

// countResults are what a warehouse's counts are judged by.
type countResults struct {
	counts, refused int
	took, slowest   time.Duration
	orders          float64 // a second, meanwhile
}

func (c countResults) judge() []target {
	return []target{
		{number(float64(c.counts)) + " counts apply in 30 s during a sale", fmt.Sprintf("%s s, beside %s orders a second", number(c.took.Seconds()), number(c.orders)), c.took <= 30*time.Second},
		{"none of them meets a conflict", fmt.Sprint(c.refused, " refused"), c.refused == 0},
		{"no order meanwhile is slower than 1 s", "the slowest took " + number(milliseconds(c.slowest)) + " ms", c.slowest <= time.Second},
	}
}

// measureCounts counts a whole catalogue before a sale of its best sellers, and sends the counts during it.
func measureCounts(ctx context.Context, r *rig) (figures, error) {
	server, err := r.startMySQL(ctx)
	if err != nil {
		return figures{}, err
	}
	d, err := r.deploy(ctx, server, lockOn("redis"))
	if err != nil {
		return figures{}, err
	}
	client := shop.NewClient(d.replicas.Addrs()...)
	defer client.Close()

	counts := make([]adjustment, r.products)
	for i := range counts {
		counts[i] = adjustment{ProductID: fmt.Sprintf("sku-%07d", i), OnHand: onHand}
	}
	log.Printf("creating %s products", number(float64(len(counts))))
	err = shop.Crowd(ctx, connections, slices.Values(counts), func(ctx context.Context, c adjustment) error {
		return client.CreateProduct(ctx, c.ProductID, openingStock)
	})
	if err != nil {
		return figures{}, err
	}
	var selling []string
	for i := range bestSellers {
		selling = append(selling, counts[i*len(counts)/bestSellers].ProductID)
	}
	log.Print("counting them")
	results, err := countDuringSale(ctx, client, counts, selling)
	return figures{text: targetTable(results.judge())}, err
}

// countDuringSale fails unless the products end with what was counted, less what was sold since.
func countDuringSale(ctx context.Context, client *shop.Client, counts []adjustment, selling []string) (c countResults, _ error) {
	asOf := time.Now()
	pause.For(ctx, 10*time.Millisecond) // so that no order has the count's own millisecond

	sale := shop.Sale{Client: client}
	both, running := errgroup.WithContext(ctx)
	open, closeSale := context.WithCancel(running)
	defer closeSale()
	both.Go(func() error {
		return sale.Run(running, connections, func(yield func([]shop.Item) bool) {
			for n, more := 0, true; more && open.Err() == nil; n++ {
				more = yield([]shop.Item{shop.One(selling[n%len(selling)])})
			}
		})
	})
	both.Go(func() error {
		defer closeSale()
		pause.For(running, time.Second) // for the sale to move on
		began, before := time.Now(), sale.Tally().Confirmed
		for lines := range slices.Chunk(counts, mostLines) {
			refused, err := adjustments{Lines: lines, AsOf: asOf}.send(running, client)
			if err != nil {
				return err
			}
			c.refused += refused
		}
		c.counts, c.took = len(counts), time.Since(began)
		c.orders = float64(sale.Tally().Confirmed-before) / c.took.Seconds()
		return nil
	})
	if err := both.Wait(); err != nil {
		return c, err
	}
	c.slowest = sale.Slowest()

	left := 0
	for _, id := range selling {
		product, err := client.Product(ctx, id)
		if err != nil {
			return c, err
		}
		left += product.Stock
	}
	if want := len(selling)*onHand - sale.Tally().Confirmed; left != want && c.refused == 0 {
		return c, fmt.Errorf("the best sellers have %d units left, not %d", left, want)
	}
	return c, nil
}

package load

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

const (
	setupConcurrency  = 64
	ledgerConcurrency = 8
	idsPerList        = 100

	// After more orders than this, reading them all back would rival the sale itself. A product
	// whose counts and version are just what its buyers were told is then passed unread.
	largeSale = 20_000
)

// createProducts returns their ids, which are in order.
func createProducts(ctx context.Context, client *inventoryclient.Client, n int, stock int64) ([]string, error) {
	ids, sale := make([]string, n), strings.ToLower(rand.Text()[:8])
	creates, creating := errgroup.WithContext(ctx)
	creates.SetLimit(setupConcurrency)
	for i := range ids {
		ids[i] = fmt.Sprintf("load-%s-%05d", sale, i)
		creates.Go(func() error {
			_, err := client.Products().Create(creating, inventoryclient.NewGoods{ID: ids[i], Name: "Load test", Stock: stock})
			return err
		})
	}
	return ids, creates.Wait()
}

// readBooks returns the products in the order of their ids.
func readBooks(ctx context.Context, client *inventoryclient.Client, ids []string) (books []inventoryclient.Goods, err error) {
	for some := range slices.Chunk(ids, idsPerList) {
		for product, err := range client.Products().List(ctx, some...) {
			if err != nil {
				return nil, err
			}
			books = append(books, product)
		}
	}
	if !slices.EqualFunc(books, ids, func(product inventoryclient.Goods, id string) bool { return product.ID == id }) {
		return nil, fmt.Errorf("%d of %d products were found; do all the servers share one database?", len(books), len(ids))
	}
	return books, nil
}

// An account is a product's books, and what its ledger adds to them.
type account struct {
	inventoryclient.Goods
	others inventoryclient.Counts // what was added to each count by all but the sale's own orders
	lowest int64                  // the least stock that it ever had
}

// readAccounts returns the accounts in the order of their ids. All began with the same stock.
func readAccounts(ctx context.Context, client *inventoryclient.Client, ids []string, stock int64, told []Counts) ([]account, error) {
	books, err := readBooks(ctx, client, ids)
	if err != nil {
		return nil, err
	}
	var sold int64
	for _, buyers := range told {
		sold += buyers.Sold
	}
	accounts := make([]account, len(books))
	reads, reading := errgroup.WithContext(ctx)
	reads.SetLimit(ledgerConcurrency)
	for i, product := range books {
		accounts[i] = account{Goods: product, lowest: product.Stock}
		n := told[i].Sold
		asTold := product.Version == 1+n && product.Counts == inventoryclient.Counts{Stock: stock - n, Sold: n}
		if product.Version > 1 && (!asTold || sold <= largeSale) {
			reads.Go(func() error { return accounts[i].readLedger(reading, client) })
		}
	}
	return accounts, reads.Wait()
}

// readLedger reads up to the version of the books, so others may go on changing the product.
func (a *account) readLedger(ctx context.Context, client *inventoryclient.Client) error {
	own := map[string]bool{}
	for order, err := range client.Orders(ctx, inventoryclient.OrderFilter{ProductID: a.ID}) {
		if err != nil {
			return err
		}
		own[order.ID] = strings.HasPrefix(order.UserID, buyerPrefix)
	}
	var stock int64
	for e, err := range client.Products().Ledger(ctx, a.ID) {
		if err != nil || e.Version > a.Version {
			return err
		}
		stock += e.Change.Stock
		a.lowest = min(a.lowest, stock)
		if e.Kind != "created" && (e.Kind != "ordered" || !own[e.OrderID]) {
			a.others.Stock += e.Change.Stock
			a.others.Held += e.Change.Held
			a.others.Sold += e.Change.Sold
			a.others.Shortfall += e.Change.Shortfall
		}
	}
	return nil
}

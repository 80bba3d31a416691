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
	setupConcurrency = 64
	idsPerList       = 100
	maxFindings      = 10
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

// A Verdict says whether the books agree with what buyers were told.
type Verdict string

// Only Consistent is a pass.
const (
	Consistent   Verdict = "consistent"
	Oversold     Verdict = "oversold"     // more was sold than there was
	Inconsistent Verdict = "inconsistent" // the books are wrong in another way
	Inconclusive Verdict = "inconclusive" // no buyer had an answer
)

// judge compares each product's buyers with its books. All began with the same stock.
func judge(stock int64, told []Counts, books []inventoryclient.Goods) (Verdict, []string) {
	var oversold, wrong []string
	answered := false
	for i, product := range books {
		buyers := told[i]
		answered = answered || buyers.Sold+buyers.Refused > 0
		finding := func(what string) string {
			return fmt.Sprintf("%s %s: it began with %d; its buyers were %v; its books have %d sold, %d held, %d in stock",
				product.ID, what, stock, buyers, product.Sold, product.Held, product.Stock)
		}
		switch {
		case buyers.Sold > stock || product.Sold > stock || product.Stock < 0:
			oversold = append(oversold, finding("is oversold"))
		case product.Held != 0 || product.Stock+product.Sold != stock:
			wrong = append(wrong, finding("does not add up"))
		case product.Sold < buyers.Sold:
			wrong = append(wrong, finding("has lost sales"))
		case product.Sold > buyers.Sold+buyers.Failed:
			wrong = append(wrong, finding("has sales that no buyer made"))
		case buyers.Refused > 0 && product.Stock > 0:
			wrong = append(wrong, finding("was called sold out, and is not"))
		}
	}

	findings := append(append([]string{}, oversold...), wrong...)
	if more := len(findings) - maxFindings; more > 0 {
		findings = append(findings[:maxFindings], fmt.Sprintf("and %d more products", more))
	}
	switch {
	case oversold != nil:
		return Oversold, findings
	case wrong != nil:
		return Inconsistent, findings
	case !answered:
		return Inconclusive, findings
	}
	return Consistent, findings
}

package main

import (
	"context"
	"errors"

	"github.com/lockstock/lockstock/tests/cluster"
)

// examples takes the base URL, the product's id, its stock and the program's path.
const examples = `
# See the product
curl %[1]s/v1/products/%[2]s

# Buy two. Send it again: the same key gets the same order, and nothing more is sold
curl %[1]s/v1/orders -H 'Content-Type: application/json' -H 'Idempotency-Key: basket-1' \
  -d '{"items": [{"product_id": "%[2]s", "quantity": 2}]}'

# Ask for more than is left
curl %[1]s/v1/orders -H 'Content-Type: application/json' \
  -d '{"items": [{"product_id": "%[2]s", "quantity": %[3]d}]}'

# Restock
curl %[1]s/v1/products/%[2]s/adjustments -H 'Content-Type: application/json' \
  -d '{"delta": 5, "reason": "delivery"}'

# Read every change, and check that it all adds up
curl %[1]s/v1/products/%[2]s/ledger
curl %[1]s/v1/audit

# Start a minute's sale, and watch it in the console
'%[4]s' load --server %[1]s --products 3 --stock 10000 --skew 1 --rate 500 --duration 1m

The console is at %[1]s/
The whole API is at %[1]s/openapi.json
Ctrl-C stops everything and deletes the data.
`

// serve keeps the safe deployment up until ctx ends.
func serve(ctx context.Context, s *stage, out screen) error {
	d, err := s.deploySafe(ctx)
	if err != nil {
		return err
	}
	url := "http://" + d.Addrs[0]
	if err := errors.Join(seedGoods(ctx, d.Client), seedCalendar(ctx, d.Client)); err != nil {
		return err
	}
	binary, err := cluster.InventoryBinary()
	if err != nil {
		return err
	}

	out.printf("\n%s\n\n", out.paint(bold, "Lockstock is up at "+url))
	for _, replica := range d.Replicas {
		out.printf("  replica  %s  pid %d\n", replica.Addr, replica.PID())
	}
	out.printf("  etcd     %s\n", s.etcd)
	out.printf(examples, url, product, exampleStock, binary)
	<-ctx.Done()
	return nil
}

package main

import (
	"context"
	"fmt"
	"log"
)

// measureGrowth compares two deployments, of which one has ten times the orders. Each
// has its own MySQL, and so its own buffer pool.
func measureGrowth(ctx context.Context, r *rig) (figures, error) {
	// By number, since the orders that are measured are stored too.
	sample := sale{products: 1, connections: connections, buyers: r.orders / 100}
	var large, small series
	var measurements []func() error
	for _, size := range []struct {
		orders  int
		results *series
	}{{r.orders, &large}, {r.orders / 10, &small}} {
		server, err := r.startMySQL(ctx)
		if err != nil {
			return figures{}, err
		}
		d, err := r.deploy(ctx, server, lockOn("redis"))
		if err != nil {
			return figures{}, err
		}
		log.Printf("storing %s orders", number(float64(size.orders)))
		filled, err := d.sell(ctx, sale{products: 1, connections: 3 * connections, buyers: size.orders})
		if err != nil {
			return figures{}, err
		} else if filled.Sold != size.orders {
			return figures{}, fmt.Errorf("only %d of %d orders were stored", filled.Sold, size.orders)
		}
		measurements = append(measurements, func() error { return size.results.add(d.sell(ctx, sample)) })
	}
	if err := alternate(r.closeRounds(), measurements...); err != nil {
		return figures{}, err
	}
	note := fmt.Sprintf("\nMedians of %d rounds, each of which adds %s orders to both.\n", r.closeRounds(), number(float64(sample.buyers)))
	return figures{text: targetTable([]target{judgeGrowth(r.orders, large, small)}) + note}, nil
}

func judgeGrowth(orders int, large, small series) target {
	return target{
		promise: fmt.Sprintf("%v: throughput with %s orders stored is within 20%% of that with %s",
			lockOn("redis"), number(float64(orders)), number(float64(orders/10))),
		measured: fmt.Sprintf("%s against %s a second: %.2f×", rate(large), rate(small), large.orders()/small.orders()),
		met:      large.orders() >= 0.8*small.orders() && large.failed()+small.failed() == 0,
	}
}

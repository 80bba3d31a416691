//go:build !short

package redlock_test

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/redlock"
)

// addrs returns the host:port of three independent Redis servers.
func addrs() []string { return redlock.Addrs }

func Example() {
	var nodes []*redis.Options
	for _, addr := range addrs() {
		nodes = append(nodes, &redis.Options{Addr: addr})
	}
	driver, err := redlock.New(nodes, "shop")
	if err != nil {
		panic(err)
	}
	locker := lock.New(driver, lock.Options{Owner: "stocktake"})
	defer locker.Close()

	ctx := context.Background()
	lease, err := locker.Acquire(ctx, "product/42", "product/43")
	if err != nil {
		panic(err)
	}
	_, err = locker.TryAcquire(ctx, "product/43")
	fmt.Println(err)
	fmt.Println(lease.Release(ctx))
	// Output:
	// lock "product/43" is held by "stocktake"
	// <nil>
}

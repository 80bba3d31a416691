package zklock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/zklock"
)

func Example() {
	driver, err := zklock.New(zklock.Config{Servers: []string{"zk-1:2181", "zk-2:2181", "zk-3:2181"}}, "shop")
	if err != nil {
		log.Fatal(err)
	}
	locker := lock.New(driver, lock.Options{})
	defer locker.Close() // which releases its leases

	lease, err := locker.Acquire(context.Background(), "product/42")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println("holding product/42 with fence", lease.Fence())
}

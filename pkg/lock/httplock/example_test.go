package httplock_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/httplock"
)

func Example() {
	driver, err := httplock.New(httplock.Config{
		URLs:   []string{"https://lockd-1:7070", "https://lockd-2:7070", "https://lockd-3:7070"},
		APIKey: os.Getenv("API_KEY"),
	})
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

// This program belongs to another module. It takes a lock, and prints who a rival
// is told has it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/filelock"
)

func main() {
	ctx := context.Background()
	lease, err := locker("ann").Acquire(ctx, "report")
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Release(ctx)

	_, err = locker("bob").TryAcquire(ctx, "report")
	held, ok := errors.AsType[*lock.HeldError](err)
	if !ok {
		log.Fatal("the rival was not kept out: ", err)
	}
	fmt.Println("held by", held.Owner)
}

func locker(owner string) *lock.Locker {
	driver, err := filelock.New("locks")
	if err != nil {
		log.Fatal(err)
	}
	return lock.New(driver, lock.Options{Owner: owner})
}

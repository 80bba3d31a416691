package lock_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
)

func Example() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{}) // or etcdlock, redlock or filelock
	defer locker.Close()

	lease, err := locker.Acquire(ctx, "product/42", "coupon/spring") // both or neither
	if err != nil {
		panic(err)
	}
	fmt.Println("working:", lease.Context().Err() == nil)

	if err := lease.Release(ctx); err != nil {
		panic(err)
	}
	fmt.Println("working:", lease.Context().Err() == nil)
	// Output:
	// working: true
	// working: false
}

func ExampleLocker_TryAcquire() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{Owner: "host-1"})
	defer locker.Close()

	for range 2 {
		_, err := locker.TryAcquire(ctx, "nightly-report")
		if held, ok := errors.AsType[*lock.HeldError](err); ok {
			fmt.Println("already running on", held.Owner)
		} else if err == nil {
			fmt.Println("running")
		}
	}
	// Output:
	// running
	// already running on host-1
}

func ExampleLocker_AcquireRequest() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()

	if _, err := locker.AcquireRequest(ctx, lock.Request{Names: []string{"b"}, Owner: "stocktake", TTL: time.Minute}); err != nil {
		panic(err)
	}
	_, err := locker.AcquireRequest(ctx, lock.Request{Names: []string{"a", "b"}, Wait: 10 * time.Millisecond})
	fmt.Println(err)
	// Output: lock "b" is held by "stocktake"
}

func ExampleLocker_AcquireRequest_shared() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()

	for _, req := range []lock.Request{
		{Names: []string{"prices"}, Owner: "report", Mode: lock.Shared},
		{Names: []string{"prices"}, Owner: "export", Mode: lock.Shared},
		{Names: []string{"prices"}, Owner: "update"},
	} {
		_, err := locker.AcquireRequest(ctx, req)
		fmt.Printf("%s: %v\n", req.Owner, err)
	}
	// Output:
	// report: <nil>
	// export: <nil>
	// update: lock "prices" is held by "report"
}

func ExampleLocker_AcquireRequest_semaphore() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{Owner: "worker"})
	defer locker.Close()

	for _, permits := range []int{2, 2, 2, 5} {
		_, err := locker.AcquireRequest(ctx, lock.Request{Names: []string{"gateway"}, Permits: permits})
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// <nil>
	// lock "gateway" is held by "worker"
	// semaphore is in use with another size: "gateway" has 2 permits, not 5
}

func ExampleLocker_List() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{Owner: "checkout"})
	defer locker.Close()

	if _, err := locker.Acquire(ctx, "product/7", "product/42", "coupon/spring"); err != nil {
		panic(err)
	}
	locks, err := locker.List(ctx, "product/")
	if err != nil {
		panic(err)
	}
	for _, status := range locks {
		fmt.Println(status.Name, status.Holders[0].Owner, len(status.Waiters))
	}
	// Output:
	// product/42 checkout 0
	// product/7 checkout 0
}

func ExampleLease_Context() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()

	lease, err := locker.Acquire(ctx, "leader")
	if err != nil {
		panic(err)
	}
	if err := locker.ForceRelease(ctx, "leader"); err != nil { // an operator steps in
		panic(err)
	}
	<-lease.Context().Done()
	fmt.Println(context.Cause(lease.Context()))
	// Output: lease is lost: it was released by force
}

// The thing written to remembers the highest fence that it has seen, and so
// refuses a holder that does not yet know that its lease has ended.
func ExampleLease_Fence() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()

	var highest lock.Fence
	write := func(fence lock.Fence) string {
		if fence < highest {
			return "refused"
		}
		highest = fence
		return "accepted"
	}

	paused, err := locker.Acquire(ctx, "report")
	if err != nil {
		panic(err)
	}
	if err := locker.ForceRelease(ctx, "report"); err != nil {
		panic(err)
	}
	next, err := locker.Acquire(ctx, "report")
	if err != nil {
		panic(err)
	}
	fmt.Println("next holder:", write(next.Fence()))
	fmt.Println("paused holder:", write(paused.Fence()))
	// Output:
	// next holder: accepted
	// paused holder: refused
}

func ExampleLocker_Lead() {
	locker := lock.New(memlock.New(), lock.Options{})
	defer locker.Close()

	terms := 0
	err := locker.Lead(context.Background(), lock.Request{Names: []string{"scheduler"}}, func(ctx context.Context, _ lock.Fence) error {
		terms++
		fmt.Println("leading, term", terms)
		if terms == 2 {
			return nil // the work is done, so Lead returns
		}
		if err := locker.ForceRelease(context.Background(), "scheduler"); err != nil { // an operator steps in
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	})
	fmt.Println(err)
	// Output:
	// leading, term 1
	// leading, term 2
	// <nil>
}

func ExampleLocker_Follow() {
	ctx := context.Background()
	locker := lock.New(memlock.New(), lock.Options{Owner: "10.0.0.7:8080"})
	defer locker.Close()
	lease, err := locker.Acquire(ctx, "scheduler")
	if err != nil {
		panic(err)
	}

	for status, err := range locker.Follow(ctx, "scheduler") {
		if err != nil || len(status.Holders) == 0 {
			fmt.Println("no leader is known")
			break
		}
		fmt.Println("the leader is at", status.Holders[0].Owner)
		if err := lease.Release(ctx); err != nil {
			panic(err)
		}
	}
	// Output:
	// the leader is at 10.0.0.7:8080
	// no leader is known
}

package etcdlock_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestBadConfigIsNamed(t *testing.T) {
	for namespace, want := range map[string]string{"": "namespace is empty", "shop": "no endpoints"} {
		_, err := etcdlock.New(clientv3.Config{}, namespace)
		must.Fail(t, "New", err, want)
	}
}

func Example() {
	driver, err := etcdlock.New(clientv3.Config{Endpoints: []string{"etcd-1:2379", "etcd-2:2379", "etcd-3:2379"}}, "shop")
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

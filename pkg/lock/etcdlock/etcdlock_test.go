package etcdlock_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/etcdlock"
)

func TestBadConfigIsNamed(t *testing.T) {
	for namespace, want := range map[string]string{"": "namespace is empty", "shop": "no endpoints"} {
		if _, err := etcdlock.New(clientv3.Config{}, namespace); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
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

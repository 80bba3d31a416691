package memlock_test

import (
	"context"
	"sync"
	"testing"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/pkg/lock/memlock"
)

func TestConformance(t *testing.T) {
	var drivers sync.Map
	open := func(namespace string) *memlock.Driver {
		d, _ := drivers.LoadOrStore(namespace, memlock.New())
		return d.(*memlock.Driver)
	}
	locktest.Run(t, locktest.Store{
		Open: func(namespace string, _ []string) (lock.Driver, error) { return open(namespace), nil },
		Size: func(namespace string) (int, error) {
			locks, err := open(namespace).List(context.Background(), "") // one for each entry in its index
			return len(locks), err
		},
		Cannot: locktest.MemlockCannot,
	})
}

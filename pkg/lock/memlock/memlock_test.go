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
	var mu sync.Mutex
	drivers := map[string]*memlock.Driver{}
	open := func(namespace string) *memlock.Driver {
		mu.Lock()
		defer mu.Unlock()
		if drivers[namespace] == nil {
			drivers[namespace] = memlock.New()
		}
		return drivers[namespace]
	}
	locktest.Run(t, locktest.Store{
		TellsContention: true,

		Open: func(namespace string, _ []string) (lock.Driver, error) { return open(namespace), nil },
		Size: func(namespace string) (int, error) {
			locks, err := open(namespace).List(context.Background(), "") // one for each entry in its index
			return len(locks), err
		},
		Cannot: locktest.MemlockCannot,
	})
}

//go:build !short

package e2e

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// A limit on the size of the process's files stands for the disk, since filling a real one takes root.
func TestADiskThatTakesNoWritesIsNamedAndFailsReadinessButNotReads(t *testing.T) {
	t.Parallel()
	for _, locks := range []string{"file", "memory"} { // with the first, the disk fails the lock before the commit
		t.Run(locks, func(t *testing.T) { fillTheDisk(t, locks) })
	}
}

func fillTheDisk(t *testing.T, locks string) {
	s := stack.ForTest(t, stack.Plan{Backend: locks})
	inventory, client := s.Replicas[0], s.Client
	id := newProduct(t, client, 5)
	limitFiles := func(bytes uint64) {
		var limit unix.Rlimit
		must.OK(t, unix.Prlimit(inventory.PID(), unix.RLIMIT_FSIZE, nil, &limit))
		limit.Cur = min(bytes, limit.Max)
		must.OK(t, unix.Prlimit(inventory.PID(), unix.RLIMIT_FSIZE, &limit, nil))
	}
	refusal := func() string {
		return expect(t, http.StatusServiceUnavailable, inventory, "", "POST /v1/orders", `{"items":[{"product_id":"`+id+`","quantity":1}]}`)
	}

	limitFiles(0)
	refusal()
	awaitStatus(t, http.StatusServiceUnavailable, inventory, "GET /readyz")
	must.Contain(t, "the answer to an order", refusal(), "its disk is full")
	wantProduct(t, client, id, shop.Product{Stock: 5, Version: 1})

	limitFiles(unix.RLIM_INFINITY)
	awaitStatus(t, http.StatusOK, inventory, "GET /readyz")
	sale := &shop.Sale{Client: client}
	must.OK(t, sale.Buy(t.Context(), shop.One(id)))
	wantBalancedBooks(t, sale, id, 5)
}

//go:build !short

package e2e

import (
	"net/http"
	"strings"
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
	order := func() (int, string) {
		return ask(t, inventory, "", "POST /v1/orders", `{"items":[{"product_id":"`+id+`","quantity":1}]}`)
	}

	limitFiles(0)
	if status, answer := order(); status != http.StatusServiceUnavailable {
		t.Fatalf("an order got %d %s, want 503", status, answer)
	}
	must.Await(t, "/readyz to fail", func() bool {
		status, _ := ask(t, inventory, "", "GET /readyz", "")
		return status == http.StatusServiceUnavailable
	})
	if _, answer := order(); !strings.Contains(answer, "its disk is full") {
		t.Errorf("an order got %s, which does not name the cause", answer)
	}
	wantProduct(t, client, id, shop.Product{Stock: 5, Version: 1})

	limitFiles(unix.RLIM_INFINITY)
	awaitOK(t, inventory, "GET /readyz")
	sale := &shop.Sale{Client: client}
	must.OK(t, sale.Buy(t.Context(), shop.One(id)))
	wantBalancedBooks(t, sale, id, 5)
}

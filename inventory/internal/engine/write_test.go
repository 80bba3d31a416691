package engine

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestABadCommandFailsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		damage string
		want   error
	}{
		"unreadable settings": {"UPDATE resources SET settings = '{' WHERE name = 'product/b'", store.ErrUnreadable},
		"a row that the database rejects": {
			`CREATE TRIGGER no_b BEFORE INSERT ON ledger WHEN NEW.resource = 'product/b' BEGIN SELECT RAISE(ABORT, 'no'); END`, store.ErrRejected,
		},
		"a key that is always taken": {"INSERT INTO ledger VALUES ('product/b', 2, 0, '[]', 0, 0)", store.ErrDuplicate},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			db, err := sql.Open("sqlite", s.path)
			must.OK(t, err)
			_, err = db.ExecContext(t.Context(), c.damage)
			must.OK(t, errors.Join(err, db.Close()))

			e := s.engine(roomy)
			lease, err := s.locker.Acquire(t.Context(), "product/a", "product/b")
			must.OK(t, err)
			// The first needs both products, which brings all of them into one batch.
			bad := []<-chan error{s.submit(t.Context(), e, buy(1, "a", "b"))}
			s.awaitQueued(e, 1)
			var good []<-chan error
			for i := range 20 {
				if good = append(good, s.submit(t.Context(), e, buy(1, "a"))); i%10 == 0 {
					bad = append(bad, s.submit(t.Context(), e, buy(1, "b")))
				}
			}
			s.awaitQueued(e, len(good)+len(bad))
			must.OK(t, lease.Release(t.Context()))

			for _, result := range good {
				must.OK(t, <-result)
			}
			for _, result := range bad {
				must.Is(t, <-result, c.want)
			}
			if a, err := s.Goods(t.Context(), "product/a"); err != nil || a.Sold != 20 {
				t.Errorf("product a has sold %d (%v), want 20", a.Sold, err)
			}
		})
	}
}

package importing

import (
	"os"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestTheStockGrantIsEnoughToImport(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--api-keys", "warehouse secret-of-the-warehouse stock, report secret-of-the-report read")
	importAs := func(name, rows string, exit int, printed string) {
		cmd := s.command("--update-stock", s.save(rows))
		cmd.Env = append(os.Environ(), "INVENTORY_API_KEY=secret-of-the-"+name)
		must.Exit(t, cmd, exit, printed)
	}
	importAs("warehouse", "a,A,1\n", 0, "1 created")
	importAs("warehouse", "a,A,5\n", 0, "1 updated")
	importAs("report", "a,A,9\n", 1, "does not allow")
}

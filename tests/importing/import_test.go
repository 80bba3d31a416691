package importing

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

type shop struct {
	testing.TB
	url    string // that imports go to
	client *inventoryclient.Client
}

func newShop(tb testing.TB, flags ...string) *shop {
	s := stack.ForTest(tb, stack.Plan{Flags: flags})
	return &shop{tb, "http://" + s.Addrs[0], s.Client.Client}
}

// beforeWrites has the importer's writes wait for do.
func (s *shop) beforeWrites(do func()) {
	pass := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(s.url)))
	pass.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			do()
		}
		pass.ServeHTTP(w, r)
	}))
	s.Cleanup(proxy.Close)
	s.url = proxy.URL
}

func (s *shop) save(rows string) string {
	return must.Write(s, "stock.csv", "id,name,stock\n"+rows)
}

func (s *shop) command(args ...string) *exec.Cmd {
	return exec.CommandContext(s.Context(), must.Get(cluster.InventoryBinary()), append([]string{"import", "--server", s.url}, args...)...)
}

func (s *shop) wantImport(exit int, printed string, args ...string) {
	s.Helper()
	must.Exit(s, s.command(args...), exit, printed)
}

func (s *shop) stock() map[string]int64 {
	stock := map[string]int64{}
	for goods, err := range s.client.Products().List(s.Context()) {
		stock[goods.ID] = must.Get(goods, err).Stock
	}
	return stock
}

func (s *shop) wantStock(want map[string]int64) {
	s.Helper()
	if got := s.stock(); !maps.Equal(got, want) {
		s.Fatalf("the stock is %v, want %v", got, want)
	}
}

func (s *shop) sell(id string) {
	must.Get(s.client.PlaceOrder(s.Context(), inventoryclient.NewOrder{Items: []inventoryclient.Line{{ProductID: id, Quantity: 1}}}))
}

func TestNothingIsWrittenByADryRunOrBesideAnInvalidRow(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	file := s.save("a/1,A,5\nb,B,1.5\nc,C,\nd,D,-1\n")
	const summary = "\n2 created, 0 updated, 0 unchanged, 0 in conflict, 1 skipped as untracked, 1 warned, 1 invalid\n"
	s.wantImport(1, `invalid: line 3: the stock of "b", "1.5", is a fraction`, file)
	s.wantImport(0, summary, file, "--skip-invalid", "--dry-run")
	s.wantStock(nil)
	s.wantImport(0, summary, file, "--skip-invalid")
	s.wantStock(map[string]int64{"a/1": 5, "d": 0})
}

func TestTheServiceTakesAShortenedIDAndAReplacementCharacter(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	file, handle := filepath.Join(t.TempDir(), "stock.csv"), strings.Repeat("long-", 50)
	must.Get(0, os.WriteFile(file, []byte("Handle,Title,Option1 Value,SKU,Available\n"+handle+",Cr\ufffdme,S,,3\n"+handle+",,L,,8\n"), 0o600))
	s.wantImport(0, "2 created", file)
	s.wantImport(0, "0 created, 0 updated, 2 unchanged", file)
}

func TestImportingAgainNeverPutsSoldUnitsBack(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	file := s.save("a,A,5\nb,B,5\n")
	s.wantImport(0, "2 created", file)
	s.sell("a")
	s.wantImport(0, "0 created, 0 updated, 2 unchanged", file)
	s.wantImport(1, "1 unchanged, 1 in conflict", file, "--update-stock", "--dry-run")
	s.wantImport(1, `conflict: line 2: "a"`, file, "--update-stock")
	s.wantStock(map[string]int64{"a": 4, "b": 5})

	s.wantImport(0, "1 updated, 1 unchanged", file, "--update-stock", "--as-of", "now")
	s.wantImport(0, "2 updated", s.save("a,A,9\nb,B,0\n"), "--update-stock")
	s.wantStock(map[string]int64{"a": 9, "b": 0})
	var last inventoryclient.Entry
	for entry, err := range s.client.Products().Ledger(t.Context(), "b") {
		last = must.Get(entry, err)
	}
	if last.Change.Stock != -5 || last.Reason != `import of "stock.csv"` {
		t.Errorf("the ledger ends with %+v", last)
	}
}

func TestAnOldFileUndoesNoAdjustmentAndAFutureOneIsRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	file := s.save("a,A,10\n")
	s.wantImport(0, "1 created", file)
	must.Get(s.client.Products().Adjust(t.Context(), "a", inventoryclient.Adjustment{Delta: -6, Reason: "sold in the shop"}))
	s.wantImport(1, "1 in conflict", file, "--update-stock")
	must.Get(0, os.Chtimes(file, time.Time{}, time.Now().Add(8*time.Hour)))
	s.wantImport(1, "in the future", file, "--update-stock")
	s.wantStock(map[string]int64{"a": 4})
}

func TestAnInterruptedImportIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	s, rows, want := newShop(t), new(strings.Builder), map[string]int64{}
	for i := range int64(600) {
		fmt.Fprintf(rows, "p%d,P,%d\n", i, i)
		want[fmt.Sprint("p", i)] = i
	}
	file, direct := s.save(rows.String()), s.url
	var writes atomic.Int64
	halfWay := make(chan struct{})
	s.beforeWrites(func() {
		n := writes.Add(1)
		if n == 100+256 { // every worker is held, so the first 100 were answered
			close(halfWay)
		}
		if n > 100 {
			<-t.Context().Done()
		}
	})
	first := s.command(file)
	must.Get(0, first.Start())
	ended := make(chan error)
	go func() { ended <- first.Wait() }()
	select {
	case <-halfWay:
	case err := <-ended:
		t.Fatalf("it ended early: %v", err)
	}
	must.Get(0, first.Process.Signal(os.Interrupt))
	must.Fail(t, "an interrupted import", <-ended)
	s.url = direct
	s.wantImport(0, "500 created, 0 updated, 100 unchanged", file)
	s.wantStock(want)
}

func TestATerminalGetsABarAndNoneOfTheFilesControlCodes(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	terminal, tty, err := pty.Open()
	must.Get(0, err)
	defer terminal.Close()
	cmd := s.command("-", "--skip-invalid")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("id,stock\na,1\nb,2\nc,\x1b[31m\n"), tty, tty
	must.Get(0, cmd.Start())
	must.Get(0, tty.Close())
	out, _ := io.ReadAll(terminal) // Linux ends a terminal with an error
	if err := cmd.Wait(); err != nil || !strings.Contains(string(out), "/2)") || strings.Contains(string(out), "\x1b[31m") {
		t.Errorf("%v, after %q", err, out)
	}
	s.wantStock(map[string]int64{"a": 1, "b": 2})
}

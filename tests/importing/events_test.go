package importing

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	customer "github.com/lockstock/lockstock/tests/shop"
)

func (s *shop) events(args ...string) *exec.Cmd {
	return exec.CommandContext(s.Context(), must.Get(cluster.InventoryBinary()), append([]string{"events", "--server", s.url}, args...)...)
}

func TestEventsArePrintedAsTheServiceSendsThem(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must.Equal(t, "an empty feed", must.Exit(t, s.events(), 0), "")
	s.create("<a> & \"b\"", 1)
	first := s.lastEvent()
	s.sell("<a> & \"b\"")

	var page struct{ Events []json.RawMessage }
	must.OK(t, must.Get(customer.Ask(t.Context(), strings.TrimPrefix(s.url, "http://"), "GET /v1/events", "")).Decode(http.StatusOK, &page))
	must.Equal(t, "all", must.Exit(t, s.events(), 0), fmt.Sprintf("%s\n%s\n", page.Events[0], page.Events[1]))
	must.Equal(t, "after the first", must.Exit(t, s.events("--after", first), 0), fmt.Sprintf("%s\n", page.Events[1]))
	must.Equal(t, "after the latest", must.Exit(t, s.events("--after", "latest"), 0), "")
	must.Exit(t, s.events("--after", "1-0000000000000007"), 1, "cursor_expired")
	must.Exit(t, s.events("--after", "1-0000000000000007", "--follow"), 1, "cursor_expired")
}

func TestEventsEndWhereTheFeedDidAtTheStartUnlessItIsFollowed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create("a", 1)
	deliveries := inventoryclient.Adjustments{Lines: make([]inventoryclient.AdjustmentLine, 1000)} // so that there are two pages
	for i := range deliveries.Lines {
		deliveries.Lines[i] = inventoryclient.AdjustmentLine{ProductID: "a", Delta: 1}
	}
	must.Get(s.client.AdjustMany(t.Context(), deliveries))
	start := func(cmd *exec.Cmd) *bufio.Scanner {
		lines := bufio.NewScanner(must.Get(cmd.StdoutPipe()))
		must.OK(t, cmd.Start())
		must.Equal(t, "a first line", lines.Scan(), true)
		return lines
	}
	once, following := s.events(), s.events("--follow")
	printed, followed := start(once), start(following) // neither's first page fits in its pipe
	s.sell("a")

	n := 1
	for ; printed.Scan(); n++ {
		followed.Scan()
		must.Equal(t, "a line", followed.Text(), printed.Text())
	}
	must.OK(t, once.Wait())
	must.Equal(t, "the lines", n, 1001)

	followed.Scan()
	must.Contain(t, "the next line", followed.Text(), `"order.confirmed"`)
	must.OK(t, following.Process.Signal(os.Interrupt))
	must.OK(t, following.Wait())
}

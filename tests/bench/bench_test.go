package main

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/tests/must"
)

func selling(perSecond ...float64) (s series) {
	for _, orders := range perSecond {
		s = append(s, report{Orders: orders})
	}
	return s
}

// madeUp has a different baseline win each workload, and one strategy that stands out.
func madeUp() []standings {
	results := []standings{
		{baselines[0]: selling(700, 800, 900), baselines[1]: selling(500), baselines[2]: selling(400)},
		{baselines[0]: selling(1000), baselines[1]: selling(1500), baselines[2]: selling(2000)},
	}
	for _, s := range results {
		for _, c := range strategies {
			s[c], s[c.withoutBatches()] = selling(4000), selling(200)
		}
		s[lockOn("etcd")] = selling(30_000, 7000, 8000)
		s[lockOn("etcd").withoutBatches()] = series{{Orders: 100, Failed: 7}}
	}
	return results
}

func TestTablesShowMediansAgainstTheFastestBaseline(t *testing.T) {
	hot, spread, _ := strings.Cut(strategyTables(madeUp()), "### 1,000 products")
	for text, want := range map[string]string{
		hot:    "| lock on etcd | 8,000 (7,000–30,000) | 10.0× | 0 | 0 | 100, 7 failed | 0.12× | 0 |\n",
		spread: "| lock on etcd | 8,000 (7,000–30,000) | 4.0× | 0 | 0 | 100, 7 failed | 0.05× | 0 |\n",
	} {
		if !strings.Contains(text, want) || strings.Count(text, "\n| ") != 1+len(baselines)+len(strategies) {
			t.Errorf("want every contender, and %s in%s", want, text)
		}
	}
}

func TestBarsAreInProportionAndInTheirRows(t *testing.T) {
	svg, err := drawChart(madeUp())
	must.OK(t, err)
	var chart struct {
		Bars []struct {
			Rect struct {
				Width float64 `xml:"width,attr"`
			} `xml:"rect"`
			Text string `xml:"text"`
		} `xml:"g"`
	}
	must.OK(t, xml.Unmarshal([]byte(svg), &chart))
	panel := len(baselines) + 2*len(strategies)
	if len(chart.Bars) != 2*panel {
		t.Fatalf("got %d bars, want %d", len(chart.Bars), 2*panel)
	}
	for i, want := range map[int]struct {
		orders float64
		text   string
	}{
		0: {800, "800 · 1.0×"}, 3: {4000, "4,000 · 5.0×"}, 4: {200, "200 · 0.25×"}, 5: {8000, "8,000 · 10.0×"},
		panel: {1000, "1,000 · 0.50×"}, panel + 5: {8000, "8,000 · 4.0×"},
	} {
		if got := chart.Bars[i]; got.Text != want.text || got.Rect.Width != want.orders*longestBar/8000 {
			t.Errorf("bar %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestEachTargetIsMissedJustPastItsBound(t *testing.T) {
	newTrial := func(p99, loneP50, refusals, mib, turn float64, shed, failed int) *trial {
		crowd, lone := report{Orders: 1000, Failed: failed}, report{Failed: failed}
		crowd.Latency.P99, lone.Latency.P50 = p99, loneP50
		return &trial{
			crowd: series{crowd}, lone: series{lone}, soldOut: series{{Refusals: refusals, Failed: failed}},
			baskets: rushResults{shed: make(delays, shed)}, turns: delays{turn, 1}, peakMiB: mib,
		}
	}
	textbook := []*trial{newTrial(1000, 3, 0, 0, 0, 0, 0), newTrial(2000, 2, 0, 0, 0, 0, 0)}
	for name, c := range map[string]struct {
		ours        *trial
		grown       report
		met, notMet int
	}{
		"just inside":  {newTrial(99, 5, 1000, 127, 100, 0, 0), report{Orders: 800}, 7, 0},
		"just outside": {newTrial(100, 5.1, 999, 128, 101, 1, 0), report{Orders: 799}, 0, 7},
		"by failing":   {newTrial(1, 1, 5000, 127, 1, 0, 1), report{Orders: 5000, Failed: 1}, 3, 4},
	} {
		text := targetTable(append(judgeTrials(textbook, []*trial{c.ours}), judgeGrowth(1_000_000, series{c.grown}, selling(1000))))
		if strings.Count(text, "| met |") != c.met || strings.Count(text, "| **missed** |") != c.notMet {
			t.Errorf("%s: got\n%s", name, text)
		}
	}
}

func TestEachTargetOfReplicasAndOfOverloadIsMissedJustPastItsBound(t *testing.T) {
	for met, c := range map[bool]struct{ orders, mib float64 }{true: {750, 127}, false: {749, 128}} {
		fleets := []fleet{{replicas: 1, relayed: selling(1000), peakMiB: c.mib}, {replicas: 8, relayed: selling(c.orders)}}
		crushed := rushResults{arrival: phase{3 * int(c.orders), 3 * time.Second}, sale: phase{int(c.orders), time.Second}}
		for _, target := range append(judgeFleets(fleets), overload{best: phase{1000, time.Second}, crushed: crushed}.judge()...) {
			must.Equal(t, target.promise, target.met, met)
		}
	}
}

func TestTheChartOfReplicasIsToScaleOnBothAxes(t *testing.T) {
	svg := must.Get(drawReplicas([]fleet{
		{replicas: 1, relayed: selling(1000), direct: selling(1000)},
		{replicas: 2, relayed: selling(2000), direct: selling(500)},
		{replicas: 8, relayed: selling(1500), direct: selling(0)},
	}))
	must.OK(t, xml.Unmarshal([]byte(svg), new(struct{})))
	must.Contain(t, "the chart", svg, `"70,210 150,100 630,155 "`, `"70,210 150,265 630,320 "`)
}

func TestEachTargetOfLocksInMySQLIsMissedJustPastItsBound(t *testing.T) {
	for met, m := range map[bool]mysqlResults{
		true:  {handOvers: 100, idle: healthCheck, few: 20, many: 20.9, onMySQL: selling(600), onRedis: selling(1000)},
		false: {handOvers: 99, idle: healthCheck + 0.3, few: 20, many: 21.1, onMySQL: selling(599), onRedis: selling(1000)},
	} {
		for _, target := range m.judge() {
			must.Equal(t, target.promise, target.met, met)
		}
	}
}

func TestEachTargetOfTheFeedAndOfCountsIsMissedJustPastItsBound(t *testing.T) {
	// Of a hundred delays, the 99th percentile is the second longest.
	hundred := func(p99, longest float64) delays { return append(make(delays, 98), longest, p99) }
	for met, targets := range map[bool][]target{
		true: append(
			(&feedResults{eventless: selling(1000), followed: selling(901), steady: hundred(200, 900), crowded: hundred(200, 900), fastest: hundred(0, 999), small: 1, large: 1.2}).judge(),
			countResults{took: 30 * time.Second, slowest: time.Second}.judge()...),
		false: append(
			(&feedResults{eventless: selling(1000), followed: selling(899), steady: hundred(201, 900), crowded: hundred(201, 900), fastest: hundred(0, 1000), small: 1, large: 1.21}).judge(),
			countResults{took: 31 * time.Second, refused: 1, slowest: time.Second + 1}.judge()...),
	} {
		for _, target := range targets {
			must.Equal(t, target.promise, target.met, met)
		}
	}
}

func TestWritingASectionChangesNothingElse(t *testing.T) {
	text := must.Read(t, "../../docs/performance.md")
	for _, s := range sections {
		path := must.Write(t, "page.md", text)
		must.OK(t, page(path).write(s.name, figures{text: "old\n", chart: chart{"chart.svg", "<svg/>"}}))
		must.OK(t, page(path).write(s.name, figures{text: "new\n"}))

		before, _, _ := strings.Cut(text, "<!-- bench:"+s.name)
		_, after, _ := strings.Cut(text, "<!-- /bench:"+s.name)
		got := must.Read(t, path)
		must.Match(t, "the page after writing "+s.name, got, before+"<!-- bench:"+s.name+" -->\n\nnew\n\n<!-- /bench:"+s.name+after)
		must.Equal(t, "the chart", must.Read(t, filepath.Join(filepath.Dir(path), "chart.svg")), "<svg/>")
		must.Fail(t, "writing a section with no markers", page(path).write("unmarked", figures{}))
	}
}

func TestRoundsGoBackAndForth(t *testing.T) {
	var order []int
	step := func(n int) func() error { return func() error { order = append(order, n); return nil } }
	must.OK(t, alternate(3, step(1), step(2)))
	must.Match(t, "the order", order, []int{1, 2, 2, 1, 1, 2})
}

func TestNumbersHaveThreeSignificantDigits(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.456: "0.46", 2.345678: "2.35", 45.67: "45.7", 999.6: "1,000", 12345: "12,300", 1e6: "1,000,000"} {
		must.Equal(t, fmt.Sprint(x), number(x), want)
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lockstock/lockstock/tests/shop"
)

// A screen animates and colors only on a terminal. It ignores errors of drawing,
// which it has nowhere to report.
type screen struct {
	out             io.Writer
	terminal, color bool
}

func newScreen(out *os.File) screen {
	terminal := term.IsTerminal(int(out.Fd()))
	return screen{out: out, terminal: terminal, color: terminal && os.Getenv("NO_COLOR") == ""}
}

func (s screen) printf(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

// A style is an ANSI graphic rendition.
type style int

const (
	plain  style = 0
	bold   style = 1
	red    style = 31
	green  style = 32
	yellow style = 33
)

func (s screen) paint(st style, text string) string {
	if !s.color {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", st, text)
}

func (s screen) newBar(total int, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, append(options,
		progressbar.OptionSetWriter(s.out),
		progressbar.OptionSetVisibility(s.terminal),
		progressbar.OptionClearOnFinish(),
	)...)
}

// while shows a spinner during work.
func (s screen) while(what string, work func() error) error {
	if !s.terminal {
		return work()
	}
	spinner := s.newBar(-1, progressbar.OptionSetDescription(what), progressbar.OptionSpinnerType(14))
	defer func() { _ = spinner.Finish() }()
	return work()
}

// progress follows one sale.
type progress struct {
	screen
	bar *progressbar.ProgressBar
}

func (s screen) progress(buyers int) progress {
	return progress{s, s.newBar(buyers,
		progressbar.OptionSetDescription("   Buyers"),
		progressbar.OptionSetWidth(40),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionThrottle(40*time.Millisecond),
	)}
}

func (p progress) show(t shop.Tally) { _ = p.bar.Set(t.Confirmed + t.SoldOut) }

func (p progress) note(text string) {
	line := "   " + p.paint(yellow, text) + "\n"
	if p.terminal {
		line = "\r\x1b[K" + line // over the bar, which is drawn again below
	}
	p.printf("%s", line)
	_ = p.bar.RenderBlank()
}

func (p progress) finish(t shop.Tally) {
	p.printf("   %d buyers got an order and %d were told \"sold out\".\n", t.Confirmed, t.SoldOut)
}

// table prints two results side by side.
func (s screen) table(unsafe, safe result) {
	count := func(n int) (string, style) { return strconv.Itoa(n), plain }
	seconds := func(d time.Duration) (string, style) { return fmt.Sprintf("%.1f s", d.Seconds()), plain }
	verdict := func(text string, good bool) (string, style) {
		if good {
			return text, green
		}
		return text, red
	}
	faults := func(n int) (string, style) { return verdict(strconv.Itoa(n), n == 0) }

	const label, cell = "   %-24s", "%20s"
	s.printf("\n%s\n", s.paint(bold, fmt.Sprintf(label+cell+cell, "", "In-process lock", "Distributed lock")))
	s.printf("   %s\n", strings.Repeat("─", 24+2*20))
	for _, row := range []struct {
		name  string
		value func(result) (string, style)
	}{
		{"Units for sale", func(result) (string, style) { return count(units) }},
		{"Orders confirmed", func(r result) (string, style) { return verdict(strconv.Itoa(r.Confirmed), r.Confirmed == units) }},
		{"Oversold", func(r result) (string, style) { return faults(max(0, r.Promised-units)) }},
		{"Orders lost or doubled", func(r result) (string, style) { return faults(r.Lost + r.Phantom) }},
		{"Stock left", func(r result) (string, style) { return count(r.Product.Stock) }},
		{"Audit", func(r result) (string, style) {
			return verdict(map[bool]string{true: "clean", false: "failed"}[r.Audit.OK], r.Audit.OK)
		}},
		{"Replicas killed", func(r result) (string, style) { return count(r.killed) }},
		{"Requests retried", func(r result) (string, style) { return count(r.Retries) }},
		{"Longest pause", func(r result) (string, style) { return seconds(r.pause) }},
		{"Time", func(r result) (string, style) { return seconds(r.took) }},
	} {
		s.printf(label, row.name)
		for _, r := range []result{unsafe, safe} {
			text, st := row.value(r)
			s.printf("%s", s.paint(st, fmt.Sprintf(cell, text)))
		}
		s.printf("\n")
	}
}

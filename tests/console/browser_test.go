//go:build !short

package console

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

const (
	patience = time.Minute // for one condition
	maxTabs  = 50          // presses of the key, to reach a control
)

// A browser has one tab.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // It is chromedp's handle on the tab.
}

// open shows a replica's console in a new browser. chromedp's defaults turn off
// background networking, and the sandbox only for root.
func open(t *testing.T, replica *cluster.Process, fragment string) browser {
	t.Helper()
	path, err := cluster.Chromium()
	must.OK(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.*"),
	)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b := browser{t, ctx}
	b.do(chromedp.Navigate("http://" + replica.Addr + "/" + fragment))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must.OK(b.t, chromedp.Do(b.ctx, steps...))
}

// is evaluates a condition in JavaScript.
func (b browser) is(format string, args ...any) bool {
	b.t.Helper()
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+fmt.Sprintf(format, args...)+")"))
	must.OK(b.t, err)
	return holds
}

// await waits until a condition in JavaScript holds.
func (b browser) await(format string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !b.is(format, args...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true: %s\nThe page says (%v):\n%s", fmt.Sprintf(format, args...), err, text)
		}
	}
}

// sees waits until an element has exactly this text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%q)].some(e => e.textContent === %q)", selector, text)
}

func (b browser) counts(selector string, n int) {
	b.t.Helper()
	b.await("document.querySelectorAll(%q).length === %d", selector, n)
}

func (b browser) focusIsOn(selector string) {
	b.t.Helper()
	b.await("document.activeElement.matches(%q)", selector)
}

func (b browser) types(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo reaches a control as someone does who has no mouse.
func (b browser) tabTo(selector string) {
	b.t.Helper()
	b.await("document.querySelector(%q)", selector)
	for range maxTabs {
		if b.is("document.activeElement.matches(%q)", selector) {
			return
		}
		b.types(kb.Tab)
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b browser) press(selector string) {
	b.t.Helper()
	b.tabTo(selector)
	b.types(kb.Enter)
}

func labelled(label string) string { return fmt.Sprintf("[aria-label=%q]", label) }

func cell(row, column string) string {
	return fmt.Sprintf("[data-key=%q] [data-title=%q]", row, column)
}

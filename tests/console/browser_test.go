//go:build !short

package console

import (
	"context"
	"fmt"
	"log"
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

// chromium is chromedp's handle on the one browser that the tests share.
var chromium context.Context

func TestMain(m *testing.M) {
	path, err := cluster.Chromium()
	if err != nil {
		log.Fatal(err)
	}
	// chromedp's defaults turn off background networking, and the sandbox only for root.
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.*"),
	)...)
	chromium, _ = chromedp.NewContext(ctx) //nolint:fatcontext // It is set once.
	if err = chromedp.Do(chromium); err == nil {
		m.Run()
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// A browser is one window, with storage of its own.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // It is chromedp's handle on the window.
}

// open shows a replica's console in a new window.
func open(t *testing.T, replica *cluster.Process, fragment string) browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(chromium, 5*patience)
	t.Cleanup(cancel)
	ctx, closeWindow := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(closeWindow)

	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("http://"+replica.Addr+"/"+fragment))
	return b
}

func (b browser) signIn(secret string) {
	b.t.Helper()
	b.focusIsOn("[name=secret]")
	b.types(secret + kb.Enter)
	b.await(`document.querySelector("nav a")`)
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

// run runs statements in JavaScript.
func (b browser) run(format string, args ...any) {
	b.t.Helper()
	b.is("(() => {%s})()", fmt.Sprintf(format, args...))
}

// await waits until a condition in JavaScript holds. It may fail to run meanwhile, as it does while the window navigates.
func (b browser) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		holds, failed := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true (%v): %s\nThe page says (%v):\n%s", failed, condition, err, text)
		}
	}
}

// sees waits until an element has exactly this text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%q)].some(e => e.textContent === %q)", selector, text)
}

// reads waits until an element's text includes this.
func (b browser) reads(selector, text string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
}

// omits checks that the page does not now show a text.
func (b browser) omits(text string) {
	b.t.Helper()
	if b.is("document.body.innerText.includes(%q)", text) {
		b.t.Errorf("the page says %q", text)
	}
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

// fill presses a button, and types into the dialog that it opens.
func (b browser) fill(button, keys string) {
	b.t.Helper()
	b.press(button)
	b.counts("dialog[open]", 1)
	b.types(keys)
}

// confirm presses a dialog's first button, once that can be pressed.
func (b browser) confirm() {
	b.t.Helper()
	b.press("dialog.ready footer button:first-child")
}

// dismiss closes a dialog that says a text.
func (b browser) dismiss(text string) {
	b.t.Helper()
	b.reads("dialog .problem", text)
	b.press("dialog.ready [type=button]")
	b.counts("dialog", 0)
}

// choose picks a list's view by typing the start of its name.
func (b browser) choose(start string) {
	b.t.Helper()
	b.tabTo("[name=show]")
	b.types(start)
}

func (b browser) fitsAPhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(375, 700))
	b.await("innerWidth === 375 && document.documentElement.scrollWidth <= 375")
}

const next = ".pager button:last-child"

func labelled(label string) string { return fmt.Sprintf("[aria-label=%q]", label) }

func cell(row, column string) string {
	return fmt.Sprintf("[data-key=%q] [data-title=%q]", row, column)
}

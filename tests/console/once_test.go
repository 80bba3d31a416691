//go:build !short

package console

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lockstock/lockstock/tests/must"
)

// loseAnswers lets the next changes reach the service, and keeps each answer from the page
// until the test calls lose() there. The one after them is turned away before it gets there.
func (b browser) loseAnswers(n int) {
	b.t.Helper()
	b.run(`((real, posts = 0) => window.fetch = async (path, init) => {
		if (init.method !== "POST" || ++posts > %[1]d + 1) return real(path, init);
		if (posts > %[1]d) return Response.json({detail: "slow down"}, {status: 429});
		await real(path, init);
		await new Promise(resolve => window.lose = resolve);
		throw new TypeError("the connection broke");
	})(window.fetch)`, n)
}

func (b browser) loseAnswer() {
	b.t.Helper()
	b.await("window.lose && (lose(), delete window.lose)")
	b.sees("dialog .primary", "Try again")
}

func TestARestockThatIsEditedWhileItWaitsAndThenRetriedAppliesOnce(t *testing.T) {
	s := newSite(t, 1)
	b := open(t, s.replicas[0], "")
	b.loseAnswers(1)

	b.fill(labelled("Restock kettle"), "5"+kb.Enter)
	b.await("window.lose")
	b.types("0")
	b.await(`document.querySelector("[name=units]:disabled").value === "5"`)
	b.run(`document.querySelector("[name=units]").value = "50"`) // as a browser's extension still could
	b.loseAnswer()
	b.reads("dialog .problem", "may have applied")
	b.confirm()
	b.reads("dialog .problem", "Slow down")
	b.confirm()

	b.sees("#toast", "Restocked Kettle: 105 available.")
	b.counts("dialog", 0)
	b.omits("may have applied")
	must.Equal(t, "the stock", s.kettle().Stock, 105)
}

func TestAChangeInDoubtOutlastsItsDialogAndAReloadUntilARetrySucceeds(t *testing.T) {
	s := newSite(t, 1)
	b := open(t, s.replicas[0], "")
	b.loseAnswers(1)
	b.fill(labelled("Restock kettle"), "5"+kb.Enter)
	b.loseAnswer()
	b.dismiss("may have applied")

	b.do(chromedp.Reload())
	b.sees(".doubt p", "Restock “Kettle” got no answer, and may have applied.")
	b.press(labelled("Restock kettle"))
	b.sees("dialog fieldset", "Units to add: 5")
	b.confirm()

	b.sees("#toast", "Restock “Kettle”: done.")
	b.counts("dialog", 0)
	b.omits("may have applied")
	must.Equal(t, "the stock", s.kettle().Stock, 105)
}

func TestADoubleTapOrAHeldEnterDoesNotPassThroughADialog(t *testing.T) {
	s := newSite(t, 1)
	b := open(t, s.replicas[0], "")
	pause := labelled("Pause kettle")
	stillAsks := func() {
		t.Helper()
		b.sees("dialog.ready[open] .primary", "Pause")
		b.counts("fieldset:disabled", 0)
		must.Equal(t, "the kettle's version", s.kettle().Version, 1)
	}

	// Both taps are in one script, so that a slow machine cannot part them.
	b.tabTo(pause)
	b.run(`document.activeElement.click(); document.querySelector("dialog .primary").click()`)
	stillAsks()
	b.types(kb.Escape)
	b.counts("dialog", 0)

	b.press(pause)
	stillAsks()
	b.do(chromedp.KeyEvent(kb.Enter, func(key *input.DispatchKeyEventParams) {
		key.AutoRepeat, key.Text, key.Type = new(true), "\r", kb.KeyDown
	}))
	stillAsks()

	b.confirm()
	b.sees(cell("kettle", "Status"), "Paused")
}

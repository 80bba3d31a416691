// Package check judges the history of a chaos round. It shares no code with the
// product, so that one mistake cannot hide in both.
package check

import (
	"fmt"
	"slices"
	"time"
)

// A Rule names a way in which a round can fail.
type Rule string

// These mean that the product broke a promise.
const (
	NotConserved  Rule = "units not conserved"
	Oversold      Rule = "oversold"
	LimitPassed   Rule = "per-user limit passed"
	LostOrder     Rule = "acknowledged order lost"
	PhantomOrder  Rule = "unacknowledged order exists"
	TwoAnswers    Rule = "two answers to one key"
	FalseSoldOut  Rule = "false sold out"
	FalseLimit    Rule = "false limit reached"
	FalseNotFound Rule = "false not found"
	WrongAnswer   Rule = "wrong answer"
	SoldInPause   Rule = "sold during a pause"
	FenceFell     Rule = "fence fell"
	LostUpdate    Rule = "acknowledged update lost"
	NoRecovery    Rule = "no recovery"
	SlowAnswer    Rule = "slow answer"
	RequestFailed Rule = "request failed"
	FalseReady    Rule = "false ready"
	PileUp        Rule = "connections pile up"
	Skipped       Rule = "event skipped"
	Repeated      Rule = "event repeated"
	OutOfOrder    Rule = "versions out of order"
	FeedDiffers   Rule = "feed changed"
	NotRebuilt    Rule = "events disagree with the database"
)

// These mean that the round proved nothing.
const (
	FaultMissed Rule = "fault missed"
	ThinTraffic Rule = "thin traffic"
	TimedOut    Rule = "check timed out"
)

// A Violation is one breach of a rule.
type Violation struct {
	Rule   Rule
	Detail string
}

func (v Violation) String() string { return string(v.Rule) + ": " + v.Detail }

// A Fault is what was done to a round, and what is promised in spite of it.
type Fault struct {
	Hit bool // there is proof that it took effect

	// LowersFences says that the lock store's fences went back. Only that excuses a
	// takeover, or a stale holder could excuse itself by recording one.
	LowersFences bool

	// AnswerWithin bounds every call, unless it is zero.
	AnswerWithin time.Duration

	// Seamless says that every call must get a final answer at its first attempt.
	Seamless bool

	// SilentUntil is when the last replica of the release, which writes no events, had
	// gone. It is zero if there was none.
	SilentUntil time.Time

	Recoveries []Recovery
	Pauses     []Pause
}

// A Recovery is a time after which a new call on the hot resource must succeed.
type Recovery struct {
	From   time.Time
	Within time.Duration // zero is no limit
}

// A Pause is a time in which nobody may take units of the hot resource.
type Pause struct {
	While       string // such as "a frozen replica held the lock"
	From, Until time.Time
}

// A Report is the verdict on a round.
type Report struct {
	Operations int           // calls, with retries
	Unknown    int           // calls that ended with an unknown outcome
	Recovery   time.Duration // the slowest
	Violations []Violation
}

// Broke reports whether a rule was broken.
func (r Report) Broke(rule Rule) bool {
	return slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Rule == rule })
}

func (r *Report) add(rule Rule, format string, args ...any) {
	r.Violations = append(r.Violations, Violation{rule, fmt.Sprintf(format, args...)})
}

// Check applies every rule.
func (h *History) Check(fault Fault) Report {
	r := Report{Operations: len(h.Calls), Unknown: h.count(Unknown)}
	if !fault.Hit {
		r.add(FaultMissed, "nothing shows that it took effect")
	}
	if lack := h.Lacks(); lack != "" {
		r.add(ThinTraffic, "it lacks %s", lack)
	}
	for _, recovery := range fault.Recoveries {
		h.checkRecovery(&r, recovery)
	}
	h.checkLatency(&r, fault.AnswerWithin)
	if fault.Seamless {
		h.checkSeamless(&r)
	}
	switch {
	case h.Counter != nil:
		h.checkCounter(&r)
	case h.Resources != nil:
		h.checkShop(&r, fault)
	default:
		r.add(TimedOut, "the final state was never read")
	}
	return r
}

package stock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// MaxViolations is how many violations one audit lists.
const MaxViolations = 1000

// Truncated reports whether an audit stopped at its limit, so that there may be more to find.
func Truncated(found []Violation) bool { return len(found) >= MaxViolations }

// A Violation is a way in which the stored inventory contradicts itself.
type Violation struct {
	Resource Resource `json:"resource"`
	Rule     string   `json:"rule"`
	Detail   string   `json:"detail"`
}

// An Audit cross-checks one snapshot's resources, ledger and records. It takes
// them one at a time, in any order, and keeps little but totals. Records go to the part
// for their kind, such as [Audit.Products].
//
// It does not check per-user limits, which may have been lowered since.
type Audit struct {
	only     Resource // unless it is empty
	accounts map[Resource]*account
	checks   []func()           // of each kind, once all has been added
	found    map[Violation]bool // a set, since two kinds may read one bad order
}

// An account is what each source says about one resource.
type account struct {
	exists  bool
	counts  Counts
	version int64

	entries int64
	ledger  Counts
	putIn   int64

	records Counts // its orders, claims or bookings; Stock is not used
}

// An agreement is a fact that the orders and another table must both state.
type agreement[T comparable] struct {
	resource      Resource
	orders, other []T
}

// NewAudit returns an audit that judges one resource or, given "", all of them.
func NewAudit(only Resource) *Audit {
	return &Audit{only: only, accounts: map[Resource]*account{}, found: map[Violation]bool{}}
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

// AddResource counts goods or a calendar.
func (a *Audit) AddResource(r Resource, counts Counts, version int64) {
	acc := entry(a.accounts, r)
	acc.exists, acc.counts, acc.version = true, counts, version
}

// AddEntry counts a ledger entry.
func (a *Audit) AddEntry(e Entry) {
	acc := entry(a.accounts, e.Resource)
	acc.entries++
	acc.ledger = acc.ledger.plus(e.Change)
	if e.Kind == EntryCreated || e.Kind == EntryAdjusted {
		acc.putIn += e.Change.total()
	}
}

// AddUnreadable reports a row that cannot be read. An order that is unreadable names no resource.
func (a *Audit) AddUnreadable(r Resource, row string) {
	a.violated(cmp.Or(r, a.only), "unreadable", "%s cannot be read, because the JSON that is stored is damaged", row)
}

func (a *Audit) judges(r Resource) bool { return a.only == "" || r == a.only }

func (a *Audit) addRecord(r Resource, share Counts) {
	acc := entry(a.accounts, r)
	acc.records = acc.records.plus(Counts{Held: share.Held, Sold: share.Sold})
}

func (a *Audit) violated(r Resource, rule, format string, args ...any) {
	if a.judges(r) && len(a.found) < MaxViolations {
		a.found[Violation{Resource: r, Rule: rule, Detail: fmt.Sprintf(format, args...)}] = true
	}
}

// Finish returns up to [MaxViolations] violations, by resource and rule.
func (a *Audit) Finish() []Violation {
	for r, acc := range a.accounts {
		a.checkAccount(r, acc)
	}
	for _, check := range a.checks {
		check()
	}
	found := slices.AppendSeq([]Violation{}, maps.Keys(a.found)) // never nil, which JSON would show as null
	slices.SortFunc(found, func(x, y Violation) int {
		return cmp.Or(cmp.Compare(x.Resource, y.Resource), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Detail, y.Detail))
	})
	return found
}

func (a *Audit) checkAccount(r Resource, acc *account) {
	if !acc.exists {
		a.violated(r, "missing_resource", "records or ledger entries name it, but it does not exist")
		return
	}
	c := acc.counts
	if min(c.Stock, c.Held, c.Sold, c.Shortfall) < 0 {
		a.violated(r, "negative_count", "it has %s, and no count may be below 0", c.inWords())
	}
	if c != acc.ledger {
		a.violated(r, "ledger_mismatch", "it has %s, but its ledger adds up to %s", c.inWords(), acc.ledger.inWords())
	}
	if acc.version != acc.entries {
		a.violated(r, "ledger_gap", "it is at version %d, but has %d ledger entries", acc.version, acc.entries)
	}
	if c.Held != acc.records.Held || c.Sold != acc.records.Sold {
		a.violated(r, "records_mismatch", "it has %d held and %d sold, but its orders, claims or bookings add up to %d and %d",
			c.Held, c.Sold, acc.records.Held, acc.records.Sold)
	}
}

func (c Counts) inWords() string {
	if c.Shortfall == 0 {
		return fmt.Sprintf("%d in stock, %d held and %d sold", c.Stock, c.Held, c.Sold)
	}
	return fmt.Sprintf("%d in stock, %d held, %d sold and a shortfall of %d", c.Stock, c.Held, c.Sold, c.Shortfall)
}

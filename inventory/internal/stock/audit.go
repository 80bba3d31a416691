package stock

import (
	"fmt"
	"maps"
	"slices"
)

// MaxViolations is how many violations one audit lists.
const MaxViolations = 1000

// A Violation is a way in which the stored inventory contradicts itself.
type Violation struct {
	Resource Resource `json:"resource"`
	Rule     string   `json:"rule"`
	Detail   string   `json:"detail"`
}

// An Audit cross-checks one snapshot's products, ledger and orders. It takes
// them one at a time, in any order, and keeps only totals.
type Audit struct {
	accounts map[Resource]*account
}

// An account is what each of the three sources says about one resource.
type account struct {
	product *Product

	entries int64
	ledger  Counts
	putIn   int64

	ordered Counts
}

// NewAudit returns an audit that has seen nothing yet.
func NewAudit() *Audit { return &Audit{accounts: map[Resource]*account{}} }

// AddProduct counts a product.
func (a *Audit) AddProduct(p Product) { a.account(p.Resource()).product = &p }

// AddEntry counts a ledger entry.
func (a *Audit) AddEntry(e Entry) {
	acc := a.account(e.Resource)
	acc.entries++
	acc.ledger = acc.ledger.plus(e.Change)
	if e.Kind == Created || e.Kind == Adjusted {
		acc.putIn += e.Change.total()
	}
}

// AddOrder counts an order.
func (a *Audit) AddOrder(o Order) {
	if o.Status != Confirmed {
		return
	}
	for _, item := range o.Items {
		a.account(ProductResource(item.ProductID)).ordered.Sold += item.Quantity
	}
}

// Violations returns the first [MaxViolations] violations, by resource.
func (a *Audit) Violations() []Violation {
	found := []Violation{}
	for _, resource := range slices.Sorted(maps.Keys(a.accounts)) {
		a.accounts[resource].check(func(rule, format string, args ...any) {
			if len(found) < MaxViolations {
				found = append(found, Violation{Resource: resource, Rule: rule, Detail: fmt.Sprintf(format, args...)})
			}
		})
	}
	return found
}

func (a *Audit) account(r Resource) *account {
	if a.accounts[r] == nil {
		a.accounts[r] = &account{}
	}
	return a.accounts[r]
}

func (acc *account) check(violated func(rule, format string, args ...any)) {
	p := acc.product
	if p == nil {
		violated("missing_resource", "orders or ledger entries name it, but it does not exist")
		return
	}
	if min(p.Stock, p.Held, p.Sold) < 0 {
		violated("negative_count", "its counts are %+v", p.Counts)
	}
	if p.total() != acc.putIn {
		violated("units_not_conserved", "stock, held and sold add up to %d, but %d were put in", p.total(), acc.putIn)
	}
	if p.Counts != acc.ledger {
		violated("ledger_mismatch", "its counts are %+v, but its ledger adds up to %+v", p.Counts, acc.ledger)
	}
	if p.Version != acc.entries {
		violated("ledger_gap", "it is at version %d, but has %d ledger entries", p.Version, acc.entries)
	}
	if p.Held != acc.ordered.Held || p.Sold != acc.ordered.Sold {
		violated("orders_mismatch", "it has %d held and %d sold, but its orders add up to %d and %d",
			p.Held, p.Sold, acc.ordered.Held, acc.ordered.Sold)
	}
	if taken := acc.ordered.total(); taken > acc.putIn {
		violated("oversold", "its orders take %d units, but only %d were put in", taken, acc.putIn)
	}
}

package load

import (
	"fmt"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

const maxFindings = 10

// A Verdict says whether the books agree with what buyers were told.
type Verdict string

// Only Consistent is a pass.
const (
	Consistent   Verdict = "consistent"
	Oversold     Verdict = "oversold"     // more was sold than there was
	Inconsistent Verdict = "inconsistent" // the books are wrong in another way
	Inconclusive Verdict = "inconclusive" // no buyer had an answer
)

// judge compares each product's buyers with its books, less what others did to them. All began
// with the same stock.
func judge(stock int64, told []Counts, accounts []account) (Verdict, []string) {
	var oversold, wrong []string
	answered := false
	for i, product := range accounts {
		buyers, others := told[i], product.others
		answered = answered || buyers.Sold+buyers.Refused > 0
		finding := func(what string) string {
			text := fmt.Sprintf("%s %s: it began with %d; its buyers were %v; its books have %d sold, %d held, %d in stock",
				product.ID, what, stock, buyers, product.Sold, product.Held, product.Stock)
			if others != (inventoryclient.Counts{}) {
				text += fmt.Sprintf("; others changed those by %+d, %+d and %+d", others.Sold, others.Held, others.Stock)
			}
			return text
		}
		supply, sold := stock+others.Stock, product.Sold-others.Sold // for the sale's own buyers, and to them
		switch {
		case buyers.Sold > supply || sold > supply || product.lowest < 0:
			oversold = append(oversold, finding("is oversold"))
		case product.Held != others.Held || product.Shortfall != others.Shortfall || product.Stock+sold != supply:
			wrong = append(wrong, finding("does not add up"))
		case sold < buyers.Sold:
			wrong = append(wrong, finding("has lost sales"))
		case sold > buyers.Sold+buyers.Failed:
			wrong = append(wrong, finding("has sales that no buyer made"))
		case buyers.Refused > 0 && product.lowest > 0:
			wrong = append(wrong, finding("was called sold out, and never was"))
		}
	}

	findings := append(append([]string{}, oversold...), wrong...)
	if more := len(findings) - maxFindings; more > 0 {
		findings = append(findings[:maxFindings], fmt.Sprintf("and %d more products", more))
	}
	switch {
	case oversold != nil:
		return Oversold, findings
	case wrong != nil:
		return Inconsistent, findings
	case !answered:
		return Inconclusive, findings
	}
	return Consistent, findings
}

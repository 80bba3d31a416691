package stock

import (
	"fmt"
	"slices"
	"time"
)

// A warehouse's count is old by the time it arrives, and the sale has moved on. So a count
// names the point in the past at which it was true, and the rules add what has happened since:
//
//	stock − shortfall = on hand − held now − (sold now − sold at the point) + the deltas after the point

// maxAhead is how far a caller's clock may be ahead of the database's.
const maxAhead = time.Minute

// A Point is a place in a product's history: after a version, and at a time.
type Point struct {
	Version int64
	At      time.Time
}

// A Moment is a point as a caller names it: by its version or, if that is zero, by its time.
type Moment struct {
	Resource Resource
	Point
}

func (m Moment) before(p Point) bool {
	if m.Version != 0 {
		return m.Version < p.Version
	}
	return m.At.Before(p.At)
}

// A Past is what the ledger says of a moment.
type Past struct {
	Point
	Sold   int64
	Deltas []Delta // with a later version

	// Superseded is true if the product was created later, or adjusted later by the first
	// release. Its ledger does not tell a delta from a count, so each is taken for a count.
	Superseded bool
}

// A Delta is a delivery or a loss: units that came or went, and were not sold.
type Delta struct {
	Resource Resource
	Version  int64
	Units    int64
	At       time.Time // zero if it happened when it was applied
}

func (d Delta) after(p Point) bool {
	return d.Version > p.Version && (d.At.IsZero() || d.At.After(p.At))
}

// AdjustMany applies counts and deltas to products, each line on its own unless it is atomic.
type AdjustMany struct {
	Lines  []Adjustment
	AsOf   time.Time // to the millisecond
	Reason string
	Atomic bool
}

// An Adjustment is a count if it has OnHand, and otherwise a delta.
type Adjustment struct {
	ProductID   string
	Delta       int64
	OnHand      *int64 // the units that were not sold at the point, held ones included
	AsOfVersion int64  // the point of a count, in place of AsOf
}

// An AdjustedLine is a product as an adjustment left it, or the reason why that was refused.
type AdjustedLine struct {
	ProductID string
	Code      Code
	Stock     int64
	Held      int64
	Shortfall int64
	Version   int64
}

func (c AdjustMany) moment(line Adjustment) Moment {
	r := KindProduct.Resource(line.ProductID)
	if line.AsOfVersion != 0 {
		return Moment{r, Point{Version: line.AsOfVersion}}
	}
	return Moment{r, Point{At: c.AsOf}}
}

func (c AdjustMany) needs() (n Needs) {
	for _, line := range c.Lines {
		n.Resources = append(n.Resources, KindProduct.Resource(line.ProductID))
	}
	slices.Sort(n.Resources)
	return Needs{Resources: slices.Compact(n.Resources)}
}

// MomentsToRead returns the moments that a request needs in [State.Pasts]. Most products have
// not changed since they were counted, and their ledgers are not read.
func (s *State) MomentsToRead(req Request) (moments []Moment) {
	c, _ := req.Command.(AdjustMany)
	for _, line := range c.Lines {
		m := c.moment(line)
		g, exists := s.Goods[m.Resource]
		if exists && m.Point != (Point{}) && m.Version <= g.Version && m.At.Before(s.Now) && !m.before(g.Counted) && !g.unchangedSince(m) {
			moments = append(moments, m)
		}
	}
	return moments
}

func (g *Goods) unchangedSince(m Moment) bool {
	return !g.UpdatedAt.IsZero() && !m.before(Point{g.Version, g.UpdatedAt})
}

// past returns what is known of a moment, and false if that is before the product's latest count.
func (d *draft) past(g Goods, m Moment) (Past, bool) {
	if m.Version == 0 && !m.At.Before(d.now) {
		return Past{Point: Point{g.Version, d.now}, Sold: g.Sold}, true
	}
	if m.before(g.Counted) {
		return Past{}, false
	}
	past, known := d.pasts[m]
	if loaded := d.loaded.Goods[m.Resource]; loaded.unchangedSince(m) {
		past, known = Past{Point: Point{loaded.Version, loaded.UpdatedAt}, Sold: loaded.Sold}, true
	}
	past.At = slices.MaxFunc([]time.Time{past.At, m.At, g.Counted.At}, time.Time.Compare)
	return past, known && !past.Superseded
}

func (c AdjustMany) apply(d *draft) Outcome {
	if c.AsOf.Sub(d.now) > maxAhead {
		return invalid("as_of", "is over a minute ahead of the database's clock, which says %s", d.now.Format(time.RFC3339))
	}
	for i, line := range c.Lines {
		r := KindProduct.Resource(line.ProductID)
		if reached := d.loaded.Goods[r].Version; d.Has(r) && line.AsOfVersion > reached {
			return invalid(fmt.Sprintf("lines[%d].as_of_version", i), "is ahead of %v, which is at version %d", r, reached)
		}
	}

	undo := d.mark(c.needs().Resources)
	lines := make([]AdjustedLine, len(c.Lines))
	for i, line := range c.Lines {
		lines[i] = d.adjusted(line.ProductID, c.applyLine(d, line))
	}
	first := slices.IndexFunc(lines, func(l AdjustedLine) bool { return l.Code != "" })
	if !c.Atomic || first < 0 {
		return Outcome{Adjusted: &lines}
	}

	undo()
	for i, line := range lines {
		lines[i] = d.adjusted(line.ProductID, line.Code)
	}
	refused := refuse(lines[first].Code, "nothing was applied, because the line for product %q is refused", lines[first].ProductID)
	refused.Refusal.Adjusted = lines
	return refused
}

// mark returns a function that takes back what is done to these goods from now on.
func (d *draft) mark(resources []Resource) (undo func()) {
	entries, events, deltas := len(d.Entries), len(d.Events), len(d.Deltas)
	var were []Goods
	for _, r := range resources {
		if g, ok := d.Goods[r]; ok {
			were = append(were, g)
		}
	}
	return func() {
		d.Entries, d.Events, d.Deltas = d.Entries[:entries], d.Events[:events], d.Deltas[:deltas]
		for _, g := range were {
			d.Goods[KindProduct.Resource(g.ID)] = g
		}
	}
}

func (d *draft) adjusted(productID string, refused Code) AdjustedLine {
	if refused != "" {
		return AdjustedLine{ProductID: productID, Code: refused}
	}
	g := d.Goods[KindProduct.Resource(productID)]
	return AdjustedLine{ProductID: productID, Stock: g.Stock, Held: g.Held, Shortfall: g.Shortfall, Version: g.Version}
}

// applyLine returns why the line is refused, if it is.
func (c AdjustMany) applyLine(d *draft, line Adjustment) Code {
	m := c.moment(line)
	g, ok := d.Goods[m.Resource]
	if !ok {
		return NotFound
	}
	delta := Delta{Resource: m.Resource, Units: line.Delta}
	if m.Point == (Point{}) {
		return codeOf(d.addDelta(g, delta, c.Reason))
	}
	past, ok := d.past(g, m)
	if !ok {
		return StaleCount
	}
	if line.OnHand == nil {
		if delta.At = past.At; delta.At.Equal(g.Counted.At) {
			delta.At = delta.At.Add(time.Millisecond) // it came after that count, so the same count must not erase it
		}
		return codeOf(d.addDelta(g, delta, c.Reason))
	}

	free := *line.OnHand - g.Held - (g.Sold - past.Sold)
	for _, delta := range slices.Concat(past.Deltas, d.Deltas) {
		if delta.Resource == m.Resource && delta.after(past.Point) {
			free += delta.Units
		}
	}
	g.Counted = past.Point
	return codeOf(d.recount(g, m.Resource, free, c.Reason))
}

func codeOf(o Outcome) Code {
	if o.Refusal == nil {
		return ""
	}
	return o.Refusal.Code
}

package stock

import (
	"fmt"
	"time"
)

// Goods are a product or a coupon: something given out by the unit.
type Goods struct {
	ID string `json:"id"`
	Settings
	Counts
	Version   int64     `json:"version" doc:"Rises by one with each change."`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at,omitzero" doc:"When it got its version."`
	Counted   Point     `json:"-"` // of its latest count, which creating it and setting its stock are too
}

// Settings are the part of goods that can be edited freely. Times are in UTC.
type Settings struct {
	Name         string    `json:"name"`
	Category     string    `json:"category,omitzero" doc:"Of a coupon."`
	Published    bool      `json:"published"`
	StartsAt     time.Time `json:"starts_at,omitzero"`
	EndsAt       time.Time `json:"ends_at,omitzero"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"`
	RedeemUntil  time.Time `json:"redeem_until,omitzero" doc:"Of a coupon: when its claims can no longer be spent."`
}

func (s *Settings) windowIsEmpty() bool { return !s.EndsAt.IsZero() && !s.EndsAt.After(s.StartsAt) }

func emptyWindow() Outcome { return invalid("ends_at", "must be after starts_at") }

// obstacle returns why a user who has some units cannot take more, if they cannot,
// and how many they could take.
func (g *Goods) obstacle(now time.Time, has, wants int64) (code Code, available int64, why string) {
	switch left := max(g.PerUserLimit-has, 0); {
	case !g.Published:
		return NotPublished, 0, "is not published"
	case now.Before(g.StartsAt):
		return NotStarted, 0, "is not available until " + g.StartsAt.Format(time.RFC3339)
	case !g.EndsAt.IsZero() && !now.Before(g.EndsAt):
		return Ended, 0, "was available until " + g.EndsAt.Format(time.RFC3339)
	case g.PerUserLimit > 0 && wants > left:
		return LimitReached, min(left, g.Stock), fmt.Sprintf("is limited to %d for each user, and this user has %d", g.PerUserLimit, has)
	case wants > g.Stock:
		return SoldOut, g.Stock, fmt.Sprintf("has %d left, fewer than the %d asked for", g.Stock, wants)
	}
	return "", 0, ""
}

func (d *draft) postGoods(g Goods, e Entry) *Goods {
	d.post(e, &g.Counts, &g.Version)
	g.UpdatedAt = d.now
	d.Goods[e.Resource] = g
	return &g
}

// CreateGoods adds a product or a coupon with its opening stock.
type CreateGoods struct {
	Resource Resource
	Settings Settings
	Stock    int64
}

func (c CreateGoods) needs() Needs { return Needs{Resources: []Resource{c.Resource}} }

func (c CreateGoods) apply(d *draft) Outcome {
	if _, ok := d.Goods[c.Resource]; ok {
		return refuse(AlreadyExists, "%v already exists", c.Resource)
	}
	if c.Settings.windowIsEmpty() {
		return emptyWindow()
	}
	_, id := c.Resource.Split()
	g := Goods{ID: id, Settings: c.Settings, CreatedAt: d.now, Counted: Point{Version: 1, At: d.now}}
	return Outcome{Goods: d.postGoods(g, Entry{Resource: c.Resource, Kind: EntryCreated, Change: Counts{Stock: c.Stock}})}
}

// EditGoods changes the settings that it names. A zero value clears one.
type EditGoods struct {
	Resource     Resource
	Name         *string
	Category     *string
	Published    *bool
	StartsAt     *time.Time
	EndsAt       *time.Time
	PerUserLimit *int64
	RedeemUntil  *time.Time
}

func (c EditGoods) needs() Needs { return Needs{Resources: []Resource{c.Resource}} }

func (c EditGoods) apply(d *draft) Outcome {
	g, ok := d.Goods[c.Resource]
	if !ok {
		return absent(c.Resource)
	}
	before := g.Settings
	edit(&g.Name, c.Name)
	edit(&g.Category, c.Category)
	edit(&g.Published, c.Published)
	edit(&g.StartsAt, c.StartsAt)
	edit(&g.EndsAt, c.EndsAt)
	edit(&g.PerUserLimit, c.PerUserLimit)
	edit(&g.RedeemUntil, c.RedeemUntil)
	switch {
	case g.windowIsEmpty():
		return emptyWindow()
	case g.Settings == before:
		return Outcome{Goods: &g}
	}
	return Outcome{Goods: d.postGoods(g, Entry{Resource: c.Resource, Kind: EntryEdited, Reason: g.reasonSince(before)})}
}

// reasonSince names an edit that took goods off sale or put them on it, whatever else it changed.
func (s *Settings) reasonSince(before Settings) string {
	switch {
	case s.Published == before.Published:
		return ""
	case s.Published:
		return "published"
	default:
		return "paused"
	}
}

func edit[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Adjust puts units into stock or takes them out.
type Adjust struct {
	Resource        Resource
	Delta           int64
	Set             *int64 // the new stock, in place of Delta
	ExpectedVersion *int64
	Reason          string
}

func (c Adjust) needs() Needs { return Needs{Resources: []Resource{c.Resource}} }

func (c Adjust) apply(d *draft) Outcome {
	g, ok := d.Goods[c.Resource]
	if !ok {
		return absent(c.Resource)
	}
	switch {
	case c.ExpectedVersion != nil && *c.ExpectedVersion != g.Version:
		return refuse(VersionConflict, "%v is at version %d, not %d", c.Resource, g.Version, *c.ExpectedVersion)
	case c.Set == nil:
		return d.addDelta(g, Delta{Resource: c.Resource, Units: c.Delta}, c.Reason)
	}
	if g.Counted = (Point{g.Version, d.now}); *c.Set != g.Stock-g.Shortfall {
		g.Counted.Version++ // the one that this makes
	}
	return d.recount(g, c.Resource, *c.Set, c.Reason)
}

// addDelta cannot take out held units, which only a count writes off.
func (d *draft) addDelta(g Goods, delta Delta, reason string) Outcome {
	if g.Stock+delta.Units < 0 {
		return refuse(InsufficientStock, "%v has %d in stock, too few to remove %d", delta.Resource, g.Stock, -delta.Units)
	}
	out := d.recount(g, delta.Resource, g.Stock-g.Shortfall+delta.Units, reason)
	if out.Goods != nil && out.Goods.Version > g.Version {
		delta.Version = out.Goods.Version
		d.Deltas = append(d.Deltas, delta)
	}
	return out
}

// recount leaves goods with so many free units or, if that is negative, with that shortfall.
func (d *draft) recount(g Goods, r Resource, free int64, reason string) Outcome {
	switch change := (Counts{Stock: max(free, 0) - g.Stock, Shortfall: max(-free, 0) - g.Shortfall}); {
	case g.total()+change.total() > maxUnits:
		return refuse(LimitReached, "%v cannot take more than %d units in all", r, int64(maxUnits))
	case change == Counts{}:
		d.Goods[r] = g // for the point of its count
		return Outcome{Goods: &g}
	default:
		return Outcome{Goods: d.postGoods(g, Entry{Resource: r, Kind: EntryAdjusted, Change: change, Reason: reason})}
	}
}

// checkUnits checks that every unit that was put into the goods of a kind is still somewhere.
func (a *Audit) checkUnits(of Kind) {
	for r, acc := range a.accounts {
		if kind, _ := r.Split(); kind != of || !acc.exists {
			continue
		}
		if total := acc.counts.total(); total != acc.putIn {
			a.violated(r, "units_not_conserved", "stock, held and sold, less the shortfall, add up to %d, but %d were put in", total, acc.putIn)
		}
		if taken := acc.records.total(); taken > acc.putIn+acc.counts.Shortfall {
			a.violated(r, "oversold", "%d units are taken, but only %d were put in", taken, acc.putIn)
		}
		if c := acc.counts; c.Stock > 0 && c.Shortfall > 0 {
			a.violated(r, "unpaid_shortfall", "it has %d in stock, though %d are short", c.Stock, c.Shortfall)
		}
	}
}

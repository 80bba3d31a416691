package stock

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Date is a day, as 2006-01-02. Dates sort as text.
type Date string

// DateOf returns the day of t, in t's own zone.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// midnight is in UTC, where every day has 24 hours.
func (d Date) midnight() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d)) // the API lets no other in
	return t
}

func (d Date) plus(days int) Date { return DateOf(d.midnight().AddDate(0, 0, days)) }

// A Zone is a time zone. It reaches the rules with its transitions already loaded.
type Zone struct{ *time.Location }

// MarshalText shows the zone by its IANA name.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// A Holiday is a day that a year's holiday file sets apart.
type Holiday struct {
	Name string `json:"name"`
	Date Date   `json:"date"`
	Off  bool   `json:"isOffDay" doc:"False marks a weekend day that is worked in lieu."`
}

// closure returns why a date is closed, or "" if it is open.
func (s *Schedule) closure(date Date) string {
	day := date.midnight()
	if len(s.Holidays) > 0 && s.Holidays[day.Year()] == nil {
		return fmt.Sprintf("the holidays of %d have not been loaded", day.Year())
	}
	// A New Year holiday can spill into the year before, which a later file settles.
	for _, year := range slices.Backward(slices.Sorted(maps.Keys(s.Holidays))) {
		if i := slices.IndexFunc(s.Holidays[year], func(h Holiday) bool { return h.Date == date }); i >= 0 {
			if holiday := s.Holidays[year][i]; holiday.Off {
				return "it is a holiday: " + holiday.Name
			} else if s.OpenInLieu {
				return ""
			}
			break
		}
	}
	if slices.Contains(s.ClosedWeekdays, strings.ToLower(day.Weekday().String())) {
		return "it is a " + day.Weekday().String()
	}
	return ""
}

func (s *Schedule) today(now time.Time) Date { return DateOf(now.In(s.TimeZone.Location)) }

// obstacle returns why a date cannot be booked now, if it cannot.
func (s *Schedule) obstacle(now time.Time, date Date) (Code, string) {
	today := s.today(now)
	first, last := today.plus(s.LeadDays), today.plus(s.HorizonDays)
	switch why := s.closure(date); {
	case why != "":
		return Closed, fmt.Sprintf("%s is closed, because %s", date, why)
	case date < first:
		return TooSoon, fmt.Sprintf("the first date that can be booked is %s", first)
	case date > last:
		return TooFar, fmt.Sprintf("the last date that can be booked is %s", last)
	}
	return "", ""
}

// over reports whether a slot has ended, by the clock on the calendar's wall.
func (s *Schedule) over(now time.Time, date Date, slot Slot) bool {
	return date == s.today(now) && slot.End <= now.In(s.TimeZone.Location).Format("15:04")
}

const wallClock = "2006-01-02 15:04"

// begins returns the first moment at which the calendar's clocks show a slot's start or later.
// Around a change of daylight saving, they may show it twice or never.
func (s *Schedule) begins(date Date, slot Slot) time.Time {
	start := string(date) + " " + slot.Start
	near, _ := time.ParseInLocation(wallClock, start, s.TimeZone.Location) // the API lets no other in
	lastChange, nextChange := near.ZoneBounds()

	// A time that never shows is parsed as one on either side of the jump.
	if shown := near.Format(wallClock); shown < start {
		return nextChange
	} else if shown > start {
		return lastChange
	}
	// One that shows twice is parsed as either.
	_, offset := near.Zone()
	_, offsetBefore := lastChange.Add(-time.Second).Zone()
	if first := near.Add(time.Duration(offset-offsetBefore) * time.Second); first.Before(near) && first.Format(wallClock) == start {
		return first
	}
	return near
}

// skips reports whether the calendar's clocks jump over the whole of a slot on a date, as
// they do where daylight saving begins. A slot that is only cut short still happens.
func (s *Schedule) skips(date Date, slot Slot) bool {
	return string(date)+" "+slot.End <= s.begins(date, slot).Format(wallClock)
}

// within reports whether fewer than so many minutes are left until a slot begins. They are
// minutes that pass, whatever the clocks do meanwhile. Zero stands for no limit.
func (s *Schedule) within(minutes int, now time.Time, date Date, slot Slot) bool {
	return minutes > 0 && s.begins(date, slot).Sub(now) < time.Duration(minutes)*time.Minute
}

// slotObstacle returns why a slot cannot be booked now on a date that can, if it cannot.
func (s *Schedule) slotObstacle(now time.Time, date Date, slot Slot) (Code, string) {
	switch {
	case s.skips(date, slot):
		return Closed, fmt.Sprintf("slot %q does not happen on %s, when the clocks go forward past %s to %s", slot.ID, date, slot.Start, slot.End)
	case s.over(now, date, slot):
		return TooSoon, fmt.Sprintf("slot %q ended today at %s", slot.ID, slot.End)
	case s.within(s.MinNoticeMinutes, now, date, slot):
		return TooSoon, fmt.Sprintf("slot %q must be booked at least %d minutes before %s on %s", slot.ID, s.MinNoticeMinutes, slot.Start, date)
	}
	return "", ""
}

// A Day is what can be booked on one date.
type Day struct {
	Date   Date       `json:"date"`
	Open   bool       `json:"open"`
	Code   Code       `json:"code,omitzero" enum:"closed,too_soon,too_far" doc:"Why it is not open."`
	Reason string     `json:"reason,omitzero"`
	Slots  []SlotLeft `json:"slots"`
}

// A SlotLeft is a slot on one date.
type SlotLeft struct {
	Slot
	Booked    int64 `json:"booked" doc:"Pending and approved bookings."`
	Remaining int64 `json:"remaining" doc:"Places that can be booked now."`
}

// Day returns a date's slots, given the places that are taken.
func (c Calendar) Day(now time.Time, date Date, usage Usage) Day {
	day := Day{Date: date}
	day.Code, day.Reason = c.obstacle(now, date)
	day.Open = day.Code == ""
	for _, slot := range c.Slots {
		left := SlotLeft{Slot: slot, Booked: usage[placesOf(c.ID, date, slot.ID)]}
		if code, _ := c.slotObstacle(now, date, slot); day.Open && code == "" {
			left.Remaining = max(slot.Capacity-left.Booked, 0)
		}
		day.Slots = append(day.Slots, left)
	}
	return day
}

package stock

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// maxHolidayYears bounds a calendar, which every booking reads and writes whole.
const maxHolidayYears = 30

// A Calendar offers the same slots on every open day.
type Calendar struct {
	ID string `json:"id"`
	Schedule
	Bookings  Counts    `json:"-"` // held are pending, and sold are approved
	Version   int64     `json:"version" doc:"Rises by one with each change, bookings included."`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at,omitzero" doc:"When it got its version."`
}

// A Schedule is the part of a calendar that can be edited.
type Schedule struct {
	TimeZone          Zone              `json:"time_zone"`
	Slots             []Slot            `json:"slots"`
	LeadDays          int               `json:"lead_days"`
	HorizonDays       int               `json:"horizon_days"`
	ClosedWeekdays    []string          `json:"closed_weekdays,omitempty"`
	OpenInLieu        bool              `json:"open_in_lieu"`
	MaxPendingPerUser int64             `json:"max_pending_per_user,omitzero"`
	ReviewStages      int               `json:"review_stages"`
	Holidays          map[int][]Holiday `json:"holidays,omitempty" doc:"By year."`

	MinNoticeMinutes    int  `json:"min_notice_minutes,omitzero"`
	ChangeCutoffMinutes int  `json:"change_cutoff_minutes,omitzero"`
	DistinctReviewers   bool `json:"distinct_reviewers,omitzero"`
}

// A Slot is a time of day with a number of places.
type Slot struct {
	ID       string `json:"id"`
	Start    string `json:"start" example:"09:00"`
	End      string `json:"end" example:"10:00"`
	Capacity int64  `json:"capacity"`
}

func (s *Schedule) slot(id string) (Slot, bool) {
	if i := slices.IndexFunc(s.Slots, func(slot Slot) bool { return slot.ID == id }); i >= 0 {
		return s.Slots[i], true
	}
	return Slot{}, false
}

// An EditedCalendar is a calendar as a change left it.
type EditedCalendar struct {
	Calendar
	Affected int64 `json:"affected_bookings" doc:"Pending and approved bookings from today on that are on a closed day or beyond their slot's capacity. They are kept."`
}

// setSchedule gives a calendar a new schedule, and keeps all of its bookings.
func (d *draft) setSchedule(c Calendar, s Schedule, kind EntryKind) Outcome {
	if s.LeadDays > s.HorizonDays {
		return invalid("lead_days", "is beyond horizon_days, %d, so that no date could be booked", s.HorizonDays)
	}
	if len(s.ClosedWeekdays) == 0 {
		s.ClosedWeekdays = nil // as it comes back from storage
	}
	r := KindCalendar.Resource(c.ID)
	if !reflect.DeepEqual(s, c.Schedule) {
		c.Schedule = s
		c = d.postCalendar(c, Entry{Kind: kind})
	}

	out, today := EditedCalendar{Calendar: c}, s.today(d.now)
	for use, taken := range d.usage {
		if use.Resource == r && use.Measure == PlacesTaken && use.Date >= today {
			slot, _ := s.slot(use.Of)
			if lost, _ := s.lost(use.Date, use.Of); lost != "" {
				slot.Capacity = 0
			}
			out.Affected += max(taken-slot.Capacity, 0)
		}
	}
	return Outcome{Calendar: &out}
}

func (d *draft) postCalendar(c Calendar, e Entry) Calendar {
	e.Resource = KindCalendar.Resource(c.ID)
	d.post(e, &c.Bookings, &c.Version)
	c.UpdatedAt = d.now
	d.Calendars[e.Resource] = c
	return c
}

func scheduleNeeds(calendarID string) Needs {
	all := placesOf(calendarID, "", "")
	return Needs{Resources: []Resource{all.Resource}, Uses: []Use{all}}
}

// CreateCalendar adds a calendar.
type CreateCalendar struct {
	ID       string
	Schedule Schedule
}

func (c CreateCalendar) needs() Needs {
	return Needs{Resources: []Resource{KindCalendar.Resource(c.ID)}}
}

func (c CreateCalendar) apply(d *draft) Outcome {
	r := KindCalendar.Resource(c.ID)
	if _, ok := d.Calendars[r]; ok {
		return refuse(AlreadyExists, "%v already exists", r)
	}
	return d.setSchedule(Calendar{ID: c.ID, CreatedAt: d.now}, c.Schedule, EntryCreated)
}

// EditCalendar changes the parts of a schedule that it names.
type EditCalendar struct {
	ID                string
	TimeZone          *Zone
	Slots             *[]Slot
	LeadDays          *int
	HorizonDays       *int
	ClosedWeekdays    *[]string
	OpenInLieu        *bool
	MaxPendingPerUser *int64
	ReviewStages      *int

	MinNoticeMinutes    *int
	ChangeCutoffMinutes *int
	DistinctReviewers   *bool
}

func (c EditCalendar) needs() Needs { return scheduleNeeds(c.ID) }

func (c EditCalendar) apply(d *draft) Outcome {
	calendar, ok := d.Calendars[KindCalendar.Resource(c.ID)]
	if !ok {
		return absent(KindCalendar.Resource(c.ID))
	}
	return d.setSchedule(calendar, c.Applied(calendar.Schedule), EntryEdited)
}

// Applied returns a schedule with the edit made.
func (c EditCalendar) Applied(s Schedule) Schedule {
	edit(&s.TimeZone, c.TimeZone)
	edit(&s.Slots, c.Slots)
	edit(&s.LeadDays, c.LeadDays)
	edit(&s.HorizonDays, c.HorizonDays)
	edit(&s.ClosedWeekdays, c.ClosedWeekdays)
	edit(&s.OpenInLieu, c.OpenInLieu)
	edit(&s.MaxPendingPerUser, c.MaxPendingPerUser)
	edit(&s.ReviewStages, c.ReviewStages)
	edit(&s.MinNoticeMinutes, c.MinNoticeMinutes)
	edit(&s.ChangeCutoffMinutes, c.ChangeCutoffMinutes)
	edit(&s.DistinctReviewers, c.DistinctReviewers)
	return s
}

// SetHolidays replaces a year's holidays with at least one day.
type SetHolidays struct {
	CalendarID string
	Year       int
	Days       []Holiday
}

func (c SetHolidays) needs() Needs { return scheduleNeeds(c.CalendarID) }

func (c SetHolidays) apply(d *draft) Outcome {
	r := KindCalendar.Resource(c.CalendarID)
	calendar, ok := d.Calendars[r]
	if !ok {
		return absent(r)
	}
	s := calendar.Schedule
	s.Holidays = map[int][]Holiday{}
	maps.Copy(s.Holidays, calendar.Holidays)
	if s.Holidays[c.Year] = c.Days; len(s.Holidays) > maxHolidayYears {
		return refuse(LimitReached, "%v cannot have holidays for more than %d years", r, maxHolidayYears)
	}
	return d.setSchedule(calendar, s, EntryEdited)
}

package api

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

const defaultHorizonDays = 90

func (s *server) addCalendars() {
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[stock.Zone](), reflect.TypeFor[string]())
	tags := []string{"Calendars"}
	calendar := func(o stock.Outcome) *stock.EditedCalendar { return o.Calendar }

	command[createCalendar](s, huma.Operation{
		OperationID: "create-calendar", Method: http.MethodPost, Path: "/v1/calendars", DefaultStatus: http.StatusCreated,
		Summary: "Create a calendar", Tags: tags,
	}, calendar)
	command[editCalendar](s, huma.Operation{
		OperationID: "edit-calendar", Method: http.MethodPatch, Path: "/v1/calendars/{id}",
		Summary: "Change a calendar, keeping its bookings", Tags: tags,
	}, calendar)
	command[setHolidays](s, huma.Operation{
		OperationID: "set-holidays", Method: http.MethodPut, Path: "/v1/calendars/{id}/holidays/{year}",
		Summary: "Replace a year's holidays with a file in the holiday-cn layout", Tags: tags,
	}, calendar)

	browse(s, huma.Operation{OperationID: "list-calendars", Path: "/v1/calendars", Summary: "List calendars by id", Tags: tags},
		func(ctx context.Context, db store.Browser, in *ResourceQuery) (out calendarList, err error) {
			out.Calendars, out.NextCursor, err = db.Calendars(ctx, in.filter(), store.Page(in.Paging))
			return out, err
		})
	browse(s, huma.Operation{OperationID: "get-calendar", Path: "/v1/calendars/{id}", Summary: "Get a calendar", Tags: tags},
		func(ctx context.Context, db store.Browser, in *Subject) (stock.Calendar, error) {
			return db.Calendar(ctx, string(in.ID))
		})
	browse(s, huma.Operation{OperationID: "get-slots", Path: "/v1/calendars/{id}/slots", Summary: "Get a date's free places, or why it is closed", Tags: tags},
		func(ctx context.Context, db store.Browser, in *dayQuery) (stock.Day, error) {
			return db.Day(ctx, string(in.ID), in.Date)
		})
	s.addBookings()
}

type calendarList struct {
	Calendars []stock.Calendar `json:"calendars"`
	httpapi.Next
}

type dayQuery struct {
	Subject
	Date stock.Date `query:"date" required:"true" format:"date"`
}

type dailySlot struct {
	ID       id     `json:"id"`
	Start    string `json:"start" pattern:"^([01][0-9]|2[0-3]):[0-5][0-9]$" patternDescription:"a time such as 09:00"`
	End      string `json:"end" pattern:"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$" patternDescription:"a time such as 17:30"`
	Capacity int64  `json:"capacity" minimum:"0" maximum:"1000000000000"`
}

// ScheduleEdit is the settings that are optional in creating a calendar too.
type ScheduleEdit struct {
	LeadDays          *int             `json:"lead_days,omitempty" minimum:"0" maximum:"3650" doc:"The first date that can be booked is today plus this. The default is 0."`
	HorizonDays       *int             `json:"horizon_days,omitempty" minimum:"0" maximum:"3650" doc:"The last is today plus this. The default is 90."`
	ClosedWeekdays    []string         `json:"closed_weekdays,omitempty" maxItems:"7" enum:"monday,tuesday,wednesday,thursday,friday,saturday,sunday"`
	OpenInLieu        *bool            `json:"open_in_lieu,omitempty" doc:"Open on the closed weekdays that a holiday file marks as worked. The default is false."`
	MaxPendingPerUser clearable[int64] `json:"max_pending_per_user,omitzero" minimum:"1" maximum:"1000000000000"`
	ReviewStages      *int             `json:"review_stages,omitempty" minimum:"0" maximum:"20" doc:"With the default, 0, a booking is approved at once."`

	MinNoticeMinutes    clearable[int] `json:"min_notice_minutes,omitzero" minimum:"0" maximum:"5256000" doc:"A slot must be booked this long before it begins. 0 or null sets no limit, which is the default."`
	ChangeCutoffMinutes clearable[int] `json:"change_cutoff_minutes,omitzero" minimum:"0" maximum:"5256000" doc:"A booking must be cancelled or moved this long before it begins. 0 or null sets no limit, which is the default."`
	DistinctReviewers   *bool          `json:"distinct_reviewers,omitempty" doc:"Each stage of a booking needs another reviewer. The default is false."`
}

// edit takes a zone and slots that may be absent.
func (e ScheduleEdit) edit(calendar id, zone string, slots []dailySlot) (stock.EditCalendar, error) {
	cmd := stock.EditCalendar{
		ID: string(calendar), LeadDays: e.LeadDays, HorizonDays: e.HorizonDays, OpenInLieu: e.OpenInLieu,
		MaxPendingPerUser: e.MaxPendingPerUser.Value, ReviewStages: e.ReviewStages,
		MinNoticeMinutes: e.MinNoticeMinutes.Value, ChangeCutoffMinutes: e.ChangeCutoffMinutes.Value, DistinctReviewers: e.DistinctReviewers,
	}
	if e.ClosedWeekdays != nil {
		cmd.ClosedWeekdays = &e.ClosedWeekdays
	}
	if zone != "" {
		z, err := format.ParseZone(zone)
		if err != nil {
			return cmd, httpapi.Invalid("body.time_zone", err.Error())
		}
		cmd.TimeZone = &z
	}
	var checked []stock.Slot
	for i, slot := range slots {
		switch at := fmt.Sprintf("body.slots[%d]", i); {
		case slot.End <= slot.Start:
			return cmd, httpapi.Invalid(at+".end", "must be after start")
		case slices.ContainsFunc(slots[:i], func(s dailySlot) bool { return s.ID == slot.ID }):
			return cmd, httpapi.Invalid(at+".id", "is that of an earlier slot")
		}
		checked = append(checked, stock.Slot{ID: string(slot.ID), Start: slot.Start, End: slot.End, Capacity: slot.Capacity})
		cmd.Slots = &checked
	}
	return cmd, nil
}

type createCalendar struct {
	Keyed
	Body struct {
		ID       id          `json:"id"`
		TimeZone string      `json:"time_zone" minLength:"1" maxLength:"64" example:"Asia/Shanghai"`
		Slots    []dailySlot `json:"slots" minItems:"1" maxItems:"300"`
		ScheduleEdit
	}
}

func (in createCalendar) command(*server) (stock.Command, error) {
	edit, err := in.Body.edit(in.Body.ID, in.Body.TimeZone, in.Body.Slots)
	return stock.CreateCalendar{ID: edit.ID, Schedule: edit.Applied(stock.Schedule{HorizonDays: defaultHorizonDays})}, err
}

type editCalendar struct {
	Keyed
	Subject
	Body struct {
		TimeZone string      `json:"time_zone,omitempty" minLength:"1" maxLength:"64"`
		Slots    []dailySlot `json:"slots,omitempty" minItems:"1" maxItems:"300" doc:"Replaces them all."`
		ScheduleEdit
	}
}

func (in editCalendar) command(*server) (stock.Command, error) {
	return in.Body.edit(in.ID, in.Body.TimeZone, in.Body.Slots)
}

type holidayFileDay struct {
	_    struct{}   `additionalProperties:"true"`
	Name string     `json:"name" maxLength:"100"`
	Date stock.Date `json:"date" format:"date"`
	Off  bool       `json:"isOffDay" doc:"False marks a weekend day that is worked in lieu."`
}

type setHolidays struct {
	Keyed
	Subject
	Year int `path:"year" minimum:"1970" maximum:"9998"`
	Body struct {
		_    struct{}         `additionalProperties:"true"`
		Year int              `json:"year"`
		Days []holidayFileDay `json:"days" maxItems:"400"`
	}
}

func (in setHolidays) command(*server) (stock.Command, error) {
	switch {
	case in.Body.Year != in.Year:
		return nil, httpapi.Invalid("body.year", fmt.Sprintf("is %d, but the path says %d", in.Body.Year, in.Year))
	case len(in.Body.Days) == 0:
		return nil, httpapi.Invalid("body.days", "is empty, as it is before a year's holidays are announced; loading it would open them all")
	case !slices.ContainsFunc(in.Body.Days, func(d holidayFileDay) bool { return strings.HasPrefix(string(d.Date), strconv.Itoa(in.Year)) }):
		return nil, httpapi.Invalid("body.days", fmt.Sprintf("has no day in %d; loading it would open that year's holidays", in.Year))
	}
	// A New Year holiday can begin in December, or end in January.
	first, last := stock.Date(fmt.Sprint(in.Year-1, "-12-01")), stock.Date(fmt.Sprint(in.Year+1, "-01-31"))
	cmd := stock.SetHolidays{CalendarID: string(in.ID), Year: in.Year}
	for i, day := range in.Body.Days {
		switch at := fmt.Sprintf("body.days[%d].date", i); {
		case day.Date < first || day.Date > last:
			return nil, httpapi.Invalid(at, fmt.Sprintf("%s is not in or next to %d", day.Date, in.Year))
		case slices.ContainsFunc(cmd.Days, func(h stock.Holiday) bool { return h.Date == day.Date && h.Off != day.Off }):
			return nil, httpapi.Invalid(at, fmt.Sprintf("%s is listed both as a day off and as worked", day.Date))
		}
		cmd.Days = append(cmd.Days, stock.Holiday{Name: day.Name, Date: day.Date, Off: day.Off})
	}
	return cmd, nil
}

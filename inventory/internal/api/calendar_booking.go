package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/pkg/httpapi"
	"github.com/lockstock/lockstock/pkg/ident"
)

// The limits of a booking's details. Every list of bookings carries them, so the depth keeps
// one booking from making a list unreadable: .NET stops at 64 levels.
const (
	maxDetailsBytes = 16 << 10
	maxDetailsDepth = 32
)

func (s *server) addBookings() {
	tags := []string{"Bookings"}
	booking := func(o stock.Outcome) *stock.Booking { return o.Booking }

	command[book](s, huma.Operation{
		OperationID: "book", Method: http.MethodPost, Path: "/v1/calendars/{id}/bookings", DefaultStatus: http.StatusCreated,
		Summary: "Take a place in a slot", Tags: tags,
	}, booking)
	command[reviewBooking](s, huma.Operation{
		OperationID: "review-booking", Method: http.MethodPost, Path: "/v1/bookings/{id}/reviews",
		Summary: "Decide a pending booking's next stage", Tags: tags,
	}, booking)
	command[cancelBooking](s, huma.Operation{
		OperationID: "cancel-booking", Method: http.MethodPost, Path: "/v1/bookings/{id}/cancel",
		Summary: "Free a booking's place", Tags: tags,
	}, booking)
	command[rescheduleBooking](s, huma.Operation{
		OperationID: "reschedule-booking", Method: http.MethodPost, Path: "/v1/bookings/{id}/reschedule",
		Summary: "Move a booking to another place, or else leave it where it is", Tags: tags,
	}, booking)
	command[completeBooking](s, huma.Operation{
		OperationID: "complete-booking", Method: http.MethodPost, Path: "/v1/bookings/{id}/complete",
		Summary: "Record whether an approved booking was attended, and free its unique key", Tags: tags,
	}, booking)

	browse(s, huma.Operation{OperationID: "list-bookings", Path: "/v1/bookings", Summary: "List bookings, oldest first", Tags: tags}, listBookings)
	query(s, huma.Operation{OperationID: "get-booking", Path: "/v1/bookings/{id}", Summary: "Get a booking", Tags: tags},
		func(ctx context.Context, in *Subject) (stock.Booking, error) {
			return s.Store.Booking(ctx, string(in.ID))
		})
}

type book struct {
	Keyed
	Subject
	Body struct {
		UserID    id              `json:"user_id"`
		Date      stock.Date      `json:"date" format:"date" doc:"In the calendar's time zone."`
		SlotID    id              `json:"slot_id"`
		UniqueKey *string         `json:"unique_key,omitempty" doc:"Trimmed and upper-cased, it is unique among the calendar's pending and approved bookings that are not completed."`
		Details   json.RawMessage `json:"details,omitempty" doc:"Any JSON of up to 16 KiB, nested at most 32 deep, for the reviewers."`
	}
}

func (in book) command(*server) (stock.Command, error) {
	b := in.Body
	cmd := stock.Book{ID: newID(), CalendarID: string(in.ID), UserID: string(b.UserID), Date: b.Date, SlotID: string(b.SlotID), Details: b.Details}
	if b.UniqueKey != nil { // a blank one must not be a way round the rule
		cmd.UniqueKey = stock.NormalKey(*b.UniqueKey)
		if err := ident.Check(cmd.UniqueKey, maxIDLength); err != nil {
			return nil, httpapi.Invalid("body.unique_key", err.Error())
		}
	}
	if len(b.Details) > maxDetailsBytes {
		return nil, httpapi.Invalid("body.details", fmt.Sprintf("has %d bytes, and the limit is %d", len(b.Details), maxDetailsBytes))
	}
	return cmd, nil
}

func (in book) checkLimits(*server) error {
	details := jsontext.NewDecoder(bytes.NewReader(in.Body.Details))
	for {
		switch _, err := details.ReadToken(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return httpapi.Invalid("body.details", err.Error())
		case details.StackDepth() > maxDetailsDepth:
			return httpapi.Invalid("body.details", fmt.Sprintf("is nested more than %d deep", maxDetailsDepth))
		}
	}
}

type reviewBooking struct {
	Keyed
	Subject
	Body struct {
		Stage    int            `json:"stage" minimum:"1" maximum:"20"`
		Decision stock.Decision `json:"decision" enum:"approve,reject"`
		Reviewer id             `json:"reviewer"`
		Reason   string         `json:"reason,omitempty" maxLength:"1000"`
	}
}

func (in reviewBooking) command(*server) (stock.Command, error) {
	b := in.Body
	review := stock.Review{Stage: b.Stage, Decision: b.Decision, Reviewer: string(b.Reviewer), Reason: b.Reason}
	return stock.ReviewBooking{BookingID: string(in.ID), Review: review}, nil
}

// Sender is the part of a request that knows who sent it.
type Sender struct{ caller auth.Caller }

// Resolve implements [huma.Resolver].
func (s *Sender) Resolve(ctx huma.Context) []error {
	s.caller = auth.CallerOf(ctx.Context())
	return nil
}

// checkOverride is a limit, in the sense of [limited]: the key may have been an admin's when
// the request was first sent.
func (s *Sender) checkOverride(override bool) error {
	if override && !s.caller.Admin {
		return huma.Error403Forbidden(fmt.Sprintf("the key of %s does not allow override, which is for admins", s.caller.Name))
	}
	return nil
}

type cancelBooking struct {
	Keyed
	Subject
	Sender
	Body *struct {
		Override bool `json:"override,omitempty" doc:"Cancel even after the calendar's cut-off. Only an admin may."`
	}
}

func (in cancelBooking) overrides() bool { return in.Body != nil && in.Body.Override }

func (in cancelBooking) command(*server) (stock.Command, error) {
	return stock.CancelBooking{BookingID: string(in.ID), Override: in.overrides()}, nil
}

func (in cancelBooking) checkLimits(*server) error { return in.checkOverride(in.overrides()) }

type rescheduleBooking struct {
	Keyed
	Subject
	Sender
	Body struct {
		Date     stock.Date `json:"date" format:"date" doc:"In the calendar's time zone."`
		SlotID   id         `json:"slot_id"`
		Override bool       `json:"override,omitempty" doc:"Move even after the calendar's cut-off. Only an admin may."`
	}
}

func (in rescheduleBooking) command(*server) (stock.Command, error) {
	return stock.RescheduleBooking{BookingID: string(in.ID), Date: in.Body.Date, SlotID: string(in.Body.SlotID), Override: in.Body.Override}, nil
}

func (in rescheduleBooking) checkLimits(*server) error { return in.checkOverride(in.Body.Override) }

type completeBooking struct {
	Keyed
	Subject
	Body struct {
		Outcome stock.Attendance `json:"outcome" enum:"attended,no_show"`
	}
}

func (in completeBooking) command(*server) (stock.Command, error) {
	return stock.CompleteBooking{BookingID: string(in.ID), Outcome: in.Body.Outcome}, nil
}

type bookingQuery struct {
	CalendarID id                  `query:"calendar_id"`
	UserID     id                  `query:"user_id"`
	Date       stock.Date          `query:"date" format:"date"`
	Status     stock.BookingStatus `query:"status" enum:"pending,approved,rejected,cancelled"`
	Stranded   bool                `query:"stranded" doc:"If true, only those that are stranded."`
	httpapi.Paging
}

type bookingList struct {
	Bookings []stock.Booking `json:"bookings"`
	httpapi.Next
}

func listBookings(ctx context.Context, db store.Browser, in *bookingQuery) (out bookingList, err error) {
	by := store.BookingFilter{CalendarID: string(in.CalendarID), UserID: string(in.UserID), Date: in.Date, Status: in.Status, Stranded: in.Stranded}
	out.Bookings, out.NextCursor, err = db.Bookings(ctx, by, store.Page(in.Paging))
	return out, err
}

package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/api"
	"github.com/lockstock/lockstock/pkg/auth"
	"github.com/lockstock/lockstock/tests/must"
)

// bookAtNoon makes calendar k in a zone where it is about noon, and books its slot am, which has begun.
func (s *shop) bookAtNoon(settings string) (id, today string) {
	s.t.Helper()
	zone := fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	today = time.Now().In(must.Get(time.LoadLocation(zone))).Format(time.DateOnly)
	s.do("POST /v1/calendars", fmt.Sprintf(`{"id":"k","time_zone":%q,%s,"slots":[
		{"id":"am","start":"09:00","end":"18:00","capacity":1},{"id":"pm","start":"20:00","end":"22:00","capacity":1}]}`, zone, settings)).want(201, settings)
	return s.do("POST /v1/calendars/k/bookings", `{"user_id":"u","slot_id":"am","date":"`+today+`"}`).want(201).field("id"), today
}

func TestMovesAndOutcomesHaveEventsUnlessTheyChangeNothing(t *testing.T) {
	s := newShop(t)
	id, today := s.bookAtNoon(`"distinct_reviewers":true`)
	f, path := s.follow(), "POST /v1/bookings/"+id
	event := func(what, slot, outcome string) string {
		return fmt.Sprintf("booking.%s %s {calendar_id:k,date:%s,slot_id:%s,status:approved%s}", what, id, today, slot, outcome)
	}
	for _, slot := range []string{"am", "pm", "pm", "am"} {
		s.do(path+"/reschedule", fmt.Sprintf(`{"date":%q,"slot_id":%q}`, today, slot)).want(200, id, `"slot_id":"`+slot)
	}
	f.hears(event("rescheduled", "pm", ""), event("rescheduled", "am", ""))
	for _, outcome := range []string{"no_show", "no_show", "attended"} {
		s.do(path+"/complete", `{"outcome":"`+outcome+`"}`).want(200, `"status":"approved","outcome":"`+outcome)
	}
	f.hears(event("completed", "am", ",outcome:no_show"), event("completed", "am", ",outcome:attended"))

	s.do(path+"/complete", `{"outcome":"late"}`).want(422, "body.outcome")
	s.do(path+"/reschedule", `{"date":"2030-02-30","slot_id":"am"}`).want(422, "body.date")
	s.do("POST /v1/bookings/none/complete", `{"outcome":"attended"}`).want(404)
	s.do("GET /v1/audit", "").want(200, `"ok":true`)
}

func TestNoticeAndCutoffAreClearedByZeroOrNull(t *testing.T) {
	s := newShop(t)
	id, today := s.bookAtNoon(`"change_cutoff_minutes":1`)
	move, later := "POST /v1/bookings/"+id+"/reschedule", `{"slot_id":"pm","date":"`+today+`"}`
	s.do(move, later).want(409, "too_late")
	s.do("PATCH /v1/calendars/k", `{"change_cutoff_minutes":null,"min_notice_minutes":1440}`).want(200)
	s.do(move, later).want(409, "too_soon", "1440 minutes")
	s.do("PATCH /v1/calendars/k", `{"min_notice_minutes":-1}`).want(422, "body.min_notice_minutes")
	s.do("PATCH /v1/calendars/k", `{"min_notice_minutes":0}`).want(200)
	s.do(move, later).want(200)
}

func TestOnlyAnAdminOverridesTheCutoffAndItsAnswerOutlivesItsRole(t *testing.T) {
	s := newShop(t)
	id, today := s.bookAtNoon(`"change_cutoff_minutes":60`)
	const secret = "0123456789abcdef0123456789abcdef"
	as := func(role string) {
		s.Keys = must.Get(auth.Keys{}.With("desk "+secret+" "+role, api.ParseRole)).Ring()
		s.restart()
	}
	send := func(action, body, key string) response {
		return s.do("POST /v1/bookings/"+id+"/"+action, body, "Authorization", "Bearer "+secret, "Idempotency-Key", key)
	}
	move := `{"override":true,"slot_id":"pm","date":"` + today + `"}`
	as("checkout")
	send("cancel", `{"override":false}`, "plain").want(409, "too_late")
	send("cancel", `{"override":true}`, "cancel").want(403, `"code":"forbidden"`, "override")
	send("reschedule", move, "move").want(403, `"code":"forbidden"`, "override")

	as("admin")
	first := send("reschedule", move, "move").want(200, `"slot_id":"pm"`).Body.String()
	send("cancel", "", "plain").want(409, "too_late").wantHeader("Idempotent-Replayed", "true")
	send("cancel", `{"override":true}`, "cancel").want(200, `"status":"cancelled"`)

	as("checkout")
	send("reschedule", move, "move").want(200, first).wantHeader("Idempotent-Replayed", "true")
}

func TestAStrandedBookingSaysSoUntilTheCalendarIsPutBack(t *testing.T) {
	s := newShop(t)
	id, today := s.bookAtNoon(`"review_stages":1`)
	s.do("PATCH /v1/calendars/k", `{"closed_weekdays":["monday","tuesday","wednesday","thursday","friday","saturday","sunday"]}`).want(200)
	for _, path := range []string{"/" + id, "", "?stranded=true", "?stranded=true&calendar_id=k&status=pending&date=" + today} {
		s.do("GET /v1/bookings"+path, "").want(200, id, `"stranded":"day_closed"`)
	}
	s.do("GET /v1/bookings?stranded=true&calendar_id=other", "").want(200, `{"bookings":[]}`)
	s.do("GET /v1/bookings?stranded=true&cursor=x", "").want(422, "query.cursor")
	s.do("POST /v1/bookings/"+id+"/reviews", `{"stage":1,"decision":"approve","reviewer":"ann"}`).want(409, "invalid_state", "stranded")

	s.do("PATCH /v1/calendars/k", `{"closed_weekdays":[]}`).want(200)
	must.Omit(t, "the booking", s.do("GET /v1/bookings/"+id, "").want(200).Body.String(), "stranded")
	s.do("GET /v1/bookings?stranded=true", "").want(200, `{"bookings":[]}`)
}

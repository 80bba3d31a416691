package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/shop"
)

const retryPeriod = 300 * time.Millisecond

// send makes a call of which the checker needs only the kind.
func (v *visitor) send(ctx context.Context, kind check.Kind, path string, body any) check.Answer {
	return v.ask(ctx, check.Call{Kind: kind}, path, body)
}

// take makes a call that is to make the visitor's record, and reports whether it did.
func (v *visitor) take(ctx context.Context, call check.Call, path string, body any) bool {
	v.made = v.ask(ctx, call, path, body).Record
	return v.made != ""
}

// act makes a call on that record, such as the "confirm" of one of the "orders".
func (v *visitor) act(ctx context.Context, call check.Call, records, action string, body any) check.Answer {
	call.Subject = v.made
	return v.ask(ctx, call, records+"/"+v.made+"/"+action, body)
}

// ask makes a call, one time in eight as two copies at once, and repeats it while
// its outcome is in doubt. A purchase that was only turned away is dropped, so that
// the checker can see that it applied nothing.
func (v *visitor) ask(ctx context.Context, call check.Call, path string, body any) check.Answer {
	v.asked++
	call.Key, call.User, call.Via, call.Units = fmt.Sprintf("%s%s-%d-%s", v.prefix, v.name, v.asked, call.Kind), v.user, v.via, v.units
	answers := make([]check.Answer, 1)
	if v.dice.IntN(8) == 0 && !v.Plain {
		answers = make([]check.Answer, 2)
	}
	for doubt := false; ; answers = answers[:1] {
		var copies sync.WaitGroup
		for i := range answers {
			copies.Go(func() { answers[i] = v.record(call, func() check.Answer { return v.post(ctx, call, path, body) }) })
		}
		copies.Wait()
		for _, answer := range answers {
			if answer.Final() {
				return answer
			}
			doubt = doubt || answer.Outcome == check.Unknown
		}
		switch {
		case doubt && ctx.Err() == nil:
			time.Sleep(retryPeriod)
		case (call.Kind == check.Confirm || call.Kind == check.Cancel) && v.pause(ctx, retryPeriod):
		default:
			return answers[0]
		}
	}
}

// post makes exactly one attempt, because the history records each.
func (s *sale) post(ctx context.Context, call check.Call, path string, body any) check.Answer {
	text, err := json.Marshal(body)
	if err != nil {
		return failed(check.Refused, err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	res, err := s.client.Send(ctx, shop.Request{Method: http.MethodPost, Addr: call.Via, Path: "/v1/" + path, Key: call.Key, Body: string(text)})
	if err != nil {
		return failed(check.Unknown, err)
	}

	var answer check.Answer
	if res.Status < http.StatusMultipleChoices {
		answer, err = readSuccess(res)
	} else {
		answer, err = readProblem(res, call.Units)
	}
	if err != nil { // nginx's own errors are not JSON
		return check.Answer{Outcome: check.Unknown, Code: fmt.Sprint(res.Status, " ", http.StatusText(res.Status))}
	}
	return answer
}

func readSuccess(res shop.Answer) (check.Answer, error) {
	var body struct {
		ID, Status, Outcome string
		SlotID              string `json:"slot_id"`
		Version             int64
		Lines               []struct { // of a warehouse's delivery
			Code    string
			Version int64
		}
	}
	err := json.Unmarshal([]byte(res.Body), &body)
	for _, line := range body.Lines {
		if body.Version = line.Version; line.Code != "" {
			return check.Answer{Outcome: check.Refused, Code: line.Code}, err
		}
	}
	visit := check.Visit{Slot: body.SlotID, Attendance: body.Outcome}
	return check.Answer{Outcome: check.Succeeded, Record: body.ID, Status: statuses[body.Status], Visit: visit, Value: body.Version}, err
}

func readProblem(res shop.Answer, units check.Units) (check.Answer, error) {
	var problem inventoryclient.Error
	err := json.Unmarshal([]byte(res.Body), &problem)
	answer := check.Answer{Outcome: check.Refused, Code: string(problem.Code)}
	if res.Status >= http.StatusInternalServerError && answer.Final() {
		answer.Outcome = check.Unknown
	}
	for _, line := range problem.Lines {
		if line.Code == inventoryclient.ErrSoldOut {
			answer.SoldOut = append(answer.SoldOut, "product/"+line.ProductID)
		}
	}
	if problem.Code == inventoryclient.ErrSoldOut && len(problem.Lines) == 0 {
		answer.SoldOut = slices.Sorted(maps.Keys(units))
	}
	return answer, err
}

// statuses are those of orders, claims and bookings, in the checker's terms.
var statuses = map[string]check.Status{
	"held": check.Held, "pending": check.Held,
	"confirmed": check.Sold, "claimed": check.Sold, "approved": check.Sold,
	"cancelled": check.Cancelled, "expired": check.Expired, "redeemed": check.Redeemed, "revoked": check.Revoked,
}

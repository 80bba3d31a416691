package traffic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/pause"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/shop"
)

// pageSize is small, so that a reader which has fallen behind changes replicas inside a commit's events.
const pageSize = 50

// openReader puts the reader after all that earlier rounds did.
func (s *sale) openReader(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if s.ByID {
		s.reader = newReader(s.orderList(), s.Replicas)
		return s.reader.catchUp(ctx)
	}
	for !s.Released { // whose database is new, and has no feed yet
		if _, s.opening, err = shop.ReadFeed[event](ctx, s.client, shop.FeedQuery{After: "latest", Limit: 1}); err == nil {
			break
		}
		if !pause.For(ctx, retryPeriod) {
			return err
		}
	}
	s.reader = newReader(s.feed(), s.Replicas)
	return nil
}

// feed returns the events from the opening of the shop.
func (s *sale) feed() source {
	cursor := s.opening
	return func(ctx context.Context, addr string, wait time.Duration) (events []check.Event, _ error) {
		page, next, err := shop.ReadFeed[event](ctx, s.client, shop.FeedQuery{Addr: addr, After: cursor, Limit: pageSize, Wait: wait})
		if err != nil {
			return nil, err
		}
		for _, e := range page {
			events = append(events, e.forChecker())
		}
		cursor = next
		return events, nil
	}
}

// orderList is how one would follow orders without a feed: by taking those whose ids are above the last.
func (s *sale) orderList() source {
	const firstPage = "/v1/orders?limit=200"
	path, highest := firstPage, ""
	return func(ctx context.Context, addr string, _ time.Duration) (events []check.Event, _ error) {
		for events == nil {
			var page struct {
				Orders []shop.Order `json:"orders"`
				Next   string       `json:"next_cursor"`
			}
			answer, err := s.client.Send(ctx, shop.Request{Method: http.MethodGet, Addr: addr, Path: path})
			if err == nil {
				err = answer.Decode(http.StatusOK, &page)
			}
			if err != nil {
				return nil, err
			}
			for _, order := range page.Orders {
				if order.ID > highest {
					units, _ := unitsOf(order.Items)
					events, highest = append(events, check.Event{Subject: order.ID, Units: units}), order.ID
				}
			}
			if page.Next == "" { // the last page has no cursor, so it is read again
				break
			}
			path = firstPage + "&cursor=" + url.QueryEscape(page.Next)
		}
		return events, nil
	}
}

// readFinalState reads the database and the feed at one moment. A hold can still expire
// after the clients have left, so it tries until nothing has changed meanwhile.
func (s *sale) readFinalState(ctx context.Context, h *check.History) error {
	defer s.client.Close()
	for {
		var after check.History
		if err := s.snapshot(ctx, h); err != nil {
			return err
		}
		if err := errors.Join(s.readFeed(ctx, &h.Feed), s.snapshot(ctx, &after)); err != nil || reflect.DeepEqual(h.Resources, after.Resources) {
			return err
		}
	}
}

func (s *sale) readFeed(ctx context.Context, f *check.Feed) error {
	if err := s.reader.catchUp(ctx); err != nil {
		return err
	}
	*f = check.Feed{Followed: s.own(s.reader.events), Expired: s.reader.expired, ByID: s.ByID}
	if s.ByID {
		return nil
	}
	second := newReader(s.feed(), s.Replicas)
	if err := second.catchUp(ctx); err != nil {
		return fmt.Errorf("from the start: %w", err)
	}
	f.Reread, f.Expired = s.own(second.events), f.Expired || second.expired
	return nil
}

// own leaves out the events of probes and of other rounds.
func (s *sale) own(events []check.Event) []check.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e check.Event) bool {
		return !slices.ContainsFunc(s.resources, func(res check.Resource) bool { return e.Units[res.Name] > 0 || e.Subject == idOf(res.Name) })
	})
}

type event struct {
	ID, Type, Subject string
	Data              struct {
		Status, Outcome string
		SlotID          string `json:"slot_id"`
		CouponID        string `json:"coupon_id"`
		CalendarID      string `json:"calendar_id"`
		Items           []inventoryclient.Item
		Counts          []struct {
			ID string
			check.Tally
		}
	}
}

func (e event) forChecker() check.Event {
	out := check.Event{ID: e.ID, Type: e.Type, Subject: e.Subject, Status: statuses[e.Data.Status], Tallies: map[string]check.Tally{}}
	counted, _, _ := strings.Cut(e.Type, ".")
	switch counted {
	case "order":
		counted = "product"
		out.Units, out.Back = unitsOf(e.Data.Items)
	case "claim":
		counted, out.Units = "coupon", check.Units{"coupon/" + e.Data.CouponID: 1}
	case "booking":
		out.Units = check.Units{"calendar/" + e.Data.CalendarID: 1}
		out.Visit = check.Visit{Slot: e.Data.SlotID, Attendance: e.Data.Outcome}
	}
	for _, c := range e.Data.Counts {
		out.Tallies[counted+"/"+c.ID] = c.Tally
	}
	return out
}

func unitsOf(items []inventoryclient.Item) (taken, back check.Units) {
	taken, back = check.Units{}, check.Units{}
	for _, item := range items {
		taken["product/"+item.ProductID], back["product/"+item.ProductID] = item.Quantity, item.Returned
	}
	return taken, back
}

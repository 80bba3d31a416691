package feed

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
)

// An Event is a CloudEvent 1.0, in its JSON format.
type Event struct {
	SpecVersion string          `json:"specversion" example:"1.0"`
	ID          string          `json:"id" doc:"Unique within the source."`
	Source      string          `json:"source" doc:"Names the database."`
	Type        stock.EventType `json:"type" example:"order.confirmed" doc:"Pass over the types that you do not know."`
	Subject     string          `json:"subject" doc:"The id of the thing that the type names."`
	Time        time.Time       `json:"time" doc:"By the database's clock. The feed is not quite in its order."`
	Data        Data            `json:"data"`
	Cursor      string          `json:"cursor" doc:"Send it as after, to go on from the next event."`
}

// Data is a [stock.EventData], as it is stored.
type Data json.RawMessage

// MarshalJSON returns d itself.
func (d Data) MarshalJSON() ([]byte, error) { return d, nil }

func (f *Feed) cloudEvent(e store.Event) Event {
	cursor := e.Cursor.String()
	return Event{SpecVersion: "1.0", ID: cursor, Source: f.source, Type: e.Type, Subject: e.Subject, Time: e.At, Data: e.Data, Cursor: cursor}
}

// A Filter is the types that a reader wants. An empty one passes all.
type Filter []stock.EventType

// ParseFilter reads types such as order.held, and families such as order.*. Each of the
// lists may have several, with commas between.
func ParseFilter(lists []string) (f Filter, _ error) {
	for _, list := range lists {
		for pattern := range strings.SplitSeq(list, ",") {
			pattern = strings.TrimSpace(pattern)
			family, isFamily := strings.CutSuffix(pattern, ".*")
			matched := slices.DeleteFunc(slices.Clone(stock.EventTypes), func(t stock.EventType) bool {
				return string(t) != pattern && (!isFamily || !strings.HasPrefix(string(t), family+"."))
			})
			if len(matched) == 0 {
				return nil, fmt.Errorf("%q is not a type of event, such as order.confirmed, or a family, such as order.*", pattern)
			}
			f = append(f, matched...)
		}
	}
	slices.Sort(f)
	return slices.Compact(f), nil
}

func (f Filter) passes(t stock.EventType) bool { return len(f) == 0 || slices.Contains(f, t) }

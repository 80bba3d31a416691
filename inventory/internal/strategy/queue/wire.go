package queue

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// An entry is a command on the stream, as the script [add] wrote it.
type entry struct {
	inbox   string
	ticket  uint64
	due     time.Time
	request string
}

// entryOf takes what it cannot read to be long overdue, so that it is removed.
func entryOf(m redis.XMessage) entry {
	text := func(field string) string {
		value, _ := m.Values[field].(string)
		return value
	}
	ticket, _ := strconv.ParseUint(text("ticket"), 10, 64)
	due, _ := strconv.ParseInt(text("due"), 10, 64)
	return entry{inbox: text("inbox"), ticket: ticket, due: time.UnixMilli(due), request: text("request")}
}

// A parcel is replies to one replica, by ticket. An outcome travels as the JSON in
// which it is stored for a retry.
type parcel map[uint64]stock.Reply

// keepEmpty sends a booking's details even if they are {}, [], "" or null, as they are stored.
var keepEmpty = jsonv1.OmitEmptyWithLegacySemantics(true)

// MarshalBinary is how the Redis client encodes an argument.
func (p parcel) MarshalBinary() ([]byte, error) { return json.Marshal(p, keepEmpty) }

func decodeParcel(data []byte) (p parcel, err error) {
	err = json.Unmarshal(data, &p)
	return p, err
}

// kinds has every command, by the name of its type.
var kinds = kindsOf(
	stock.CreateGoods{}, stock.EditGoods{}, stock.Adjust{},
	stock.PlaceOrder{}, stock.Confirm{}, stock.Cancel{}, stock.Extend{}, stock.Expire{}, stock.Return{},
	stock.ClaimCoupon{}, stock.Redeem{},
	stock.CreateCalendar{}, stock.EditCalendar{}, stock.SetHolidays{},
	stock.Book{}, stock.ReviewBooking{}, stock.CancelBooking{},
)

// A kind is a type of command, and its twin for the wire. A command's own JSON is a
// fingerprint, and hides what the server made up, such as a new order's id. The twin
// has the same fields and hides none, and Go converts between structs that differ
// only in their tags.
type kind struct{ command, twin reflect.Type }

func kindsOf(commands ...stock.Command) map[string]kind {
	all := map[string]kind{}
	for _, cmd := range commands {
		t := reflect.TypeOf(cmd)
		fields := slices.Collect(t.Fields())
		for i, f := range fields {
			if f.Tag.Get("json") == "-" {
				fields[i].Tag = `json:",omitzero"`
			}
		}
		all[t.Name()] = kind{command: t, twin: reflect.StructOf(fields)}
	}
	return all
}

// A wireRequest has its command as text, to be decoded once its kind is known.
type wireRequest struct {
	Key, Fingerprint stock.Digest
	stock.Needs
	Kind    string
	Command jsontext.Value
}

// exact keeps a worker from running part of a later release's command.
var exact = json.JoinOptions(json.RejectUnknownMembers(true), jsonv1.FormatDurationAsNano(true))

func encodeRequest(req stock.Request) ([]byte, error) {
	cmd := reflect.ValueOf(req.Command)
	k, ok := kinds[cmd.Type().Name()]
	if !ok {
		return nil, fmt.Errorf("%T is no known command", req.Command)
	}
	fields, err := json.Marshal(cmd.Convert(k.twin).Interface(), exact, keepEmpty)
	if err != nil {
		return nil, err
	}
	return json.Marshal(wireRequest{Key: req.Key, Fingerprint: req.Fingerprint, Needs: req.Needs, Kind: k.command.Name(), Command: fields})
}

func decodeRequest(data []byte) (stock.Request, error) {
	var w wireRequest
	if err := json.Unmarshal(data, &w, exact); err != nil {
		return stock.Request{}, err
	}
	k, ok := kinds[w.Kind]
	if !ok {
		return stock.Request{}, fmt.Errorf("%q is no known command", w.Kind)
	}
	twin := reflect.New(k.twin)
	if err := json.Unmarshal(w.Command, twin.Interface(), exact); err != nil {
		return stock.Request{}, err
	}
	cmd, _ := reflect.TypeAssert[stock.Command](twin.Elem().Convert(k.command)) // kindsOf took it as one
	return stock.Request{Key: w.Key, Fingerprint: w.Fingerprint, Needs: w.Needs, Command: cmd}, nil
}

package format

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

const (
	// MaxRowEvents is the most events in a row.
	MaxRowEvents = 200

	fullRow = 32 << 10 // bytes of text, after which a row takes no more

	// maxEventText is far more than a row of events ever holds. It keeps a damaged row from
	// asking for gigabytes.
	maxEventText = 16 << 20
)

// An Event is a stored event. Readers get its data as it was written, so serving it costs
// no decoding, and a replica passes on what only a later release knows. That is also why
// [stock.EventData] has no twin: its format is the API's.
type Event struct {
	Type    stock.EventType
	Subject string
	Data    []byte // JSON
}

// PackEvents returns the first n events, as many as one row takes. Each is a line of text: its
// type, its subject and its data, with tabs between. Ids are printable, so they need no escaping.
//
// The lines make one Snappy block. A commit's events are much alike, so that leaves the
// database a fifth of the bytes to parse, log and keep.
func PackEvents(events []stock.Event) (block []byte, n int, _ error) {
	text, _ := texts.Get().(*bytes.Buffer)
	defer texts.Put(text)
	for text.Reset(); n < min(len(events), MaxRowEvents) && text.Len() < fullRow; n++ {
		e := &events[n]
		text.WriteString(string(e.Type))
		text.WriteByte('\t')
		text.WriteString(e.Subject)
		text.WriteByte('\t')
		if err := json.MarshalWrite(text, &e.Data, lenient); err != nil {
			return nil, 0, err
		}
		text.WriteByte('\n')
	}
	return s2.EncodeSnappy(nil, text.Bytes()), n, nil
}

var (
	texts   = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// UnpackEvents reads what [PackEvents] wrote.
func UnpackEvents(block []byte) (events []Event, _ error) {
	if size, _ := s2.DecodedLen(block); size > maxEventText {
		return nil, fmt.Errorf("it claims to hold %d bytes", size)
	}
	text, err := s2.Decode(nil, block)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		kind, rest, _ := bytes.Cut(line, []byte("\t"))
		subject, data, _ := bytes.Cut(rest, []byte("\t"))
		if !bytes.HasSuffix(data, []byte("}\n")) {
			return nil, errors.New("a line is not a type, a subject and data")
		}
		events = append(events, Event{Type: stock.EventType(kind), Subject: string(subject), Data: data[:len(data)-1]})
	}
	return events, nil
}

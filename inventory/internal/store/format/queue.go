package format

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var (
	// queued sends a booking's details even if they are {}, [], "" or null, as they are stored.
	queued = json.JoinOptions(twins(), jsonv1.OmitEmptyWithLegacySemantics(true), jsonv1.FormatDurationAsNano(true))

	// exact keeps a worker from running only the part of a later release's command that it knows.
	exact = json.JoinOptions(queued, json.RejectUnknownMembers(true))
)

// A message is a request on the queue. Its command stays text until its kind is known.
type message struct {
	Key, Fingerprint stock.Digest
	Resources        []stock.Resource
	recordIDs
	Uses    []use
	Kind    string
	Command jsontext.Value
}

type use struct {
	Resource stock.Resource
	Measure  stock.Measure
	Of       string
	Date     stock.Date
}

// MarshalRequest returns a request as it goes on the queue.
func MarshalRequest(req stock.Request) (_ []byte, err error) {
	i := slices.IndexFunc(forms, func(f form) bool { return f.of == reflect.TypeOf(req.Command) })
	if i < 0 {
		return nil, fmt.Errorf("the command %T has no format", req.Command)
	}
	m := message{Key: req.Key, Fingerprint: req.Fingerprint, Resources: req.Resources, Kind: forms[i].name}
	for _, record := range req.Records {
		ids := m.byKind()[record.Kind]
		*ids = append(*ids, record.ID)
	}
	for _, u := range req.Uses {
		m.Uses = append(m.Uses, use(u))
	}
	if m.Command, err = json.Marshal(req.Command, queued); err != nil {
		return nil, err
	}
	return json.Marshal(m)
}

// UnmarshalRequest is the reverse of [MarshalRequest]. It refuses what it does not know.
func UnmarshalRequest(text []byte) (req stock.Request, err error) {
	var m message
	if err := json.Unmarshal(text, &m, exact); err != nil {
		return req, err
	}
	i := slices.IndexFunc(forms, func(f form) bool { return f.decode != nil && f.name == m.Kind })
	if i < 0 {
		return req, fmt.Errorf("%q is no known command", m.Kind)
	}
	req.Key, req.Fingerprint, req.Resources = m.Key, m.Fingerprint, m.Resources
	for kind, ids := range m.byKind() {
		req.Records = append(req.Records, kind.Records(*ids...)...)
	}
	for _, u := range m.Uses {
		req.Uses = append(req.Uses, stock.Use(u))
	}
	req.Command, err = forms[i].decode(m.Command, exact)
	return req, err
}

// Replies are what the queue's worker sends to one replica, by ticket.
type Replies map[uint64]stock.Reply

// MarshalBinary is how the Redis client encodes an argument.
func (r Replies) MarshalBinary() ([]byte, error) { return json.Marshal(r, queued) }

// UnmarshalBinary is the reverse of [Replies.MarshalBinary].
func (r *Replies) UnmarshalBinary(text []byte) error { return json.Unmarshal(text, r, queued) }

package format

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// firstSettings are the settings, of every kind, that the first release knows. Never add to them.
var firstSettings = []string{
	"name", "category", "published", "starts_at", "ends_at", "per_user_limit",
	"time_zone", "slots", "lead_days", "horizon_days", "closed_weekdays", "open_in_lieu", "max_pending_per_user", "review_stages", "holidays",
}

// MarshalSettings returns a resource's settings as two JSON objects: the members that the first
// release knows, and the rest. To read them, [Unmarshal] both into one value.
func MarshalSettings[T any](settings T) (first, newer []byte, _ error) {
	whole, err := Marshal(settings)
	if err != nil {
		return nil, nil, err
	}
	members := jsontext.NewDecoder(bytes.NewBuffer(whole))
	if _, err := members.ReadToken(); err != nil {
		return nil, nil, err
	}
	var known, rest [][]byte
	for members.PeekKind() != '}' {
		start := members.InputOffset()
		name, err := members.ReadToken()
		if err != nil {
			return nil, nil, err
		}
		part := &rest
		if slices.Contains(firstSettings, name.String()) {
			part = &known
		}
		if err := members.SkipValue(); err != nil {
			return nil, nil, err
		}
		*part = append(*part, bytes.TrimPrefix(whole[start:members.InputOffset()], []byte(",")))
	}
	return object(known), object(rest), nil
}

func object(members [][]byte) []byte {
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

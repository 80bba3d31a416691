package api

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/lockstock/lockstock/pkg/ident"
)

var (
	knownMembers = json.RejectUnknownMembers(true)

	// With none of these in a body, a member that decodes as zero was left out.
	notPlain = [][]byte{[]byte(`""`), []byte(`null`), []byte(`\`)}
)

// readPlain repeats the limits in the tags of the body, and a test holds the two together.
func (in *placeOrder) readPlain(key string, body []byte) bool {
	const maxLines, maxQuantity, maxHoldSeconds = 100, 1_000_000_000_000, 1_000_000_000
	has := func(part []byte) bool { return bytes.Contains(body, part) }
	in.Key = key
	b := &in.Body
	if slices.ContainsFunc(notPlain, has) || json.Unmarshal(body, b, knownMembers) != nil {
		return false
	}
	badID := func(v id) bool { return v != "" && ident.Check(string(v), maxIDLength) != nil }
	badLine := func(l line) bool {
		return l.ProductID == "" || badID(l.ProductID) || l.Quantity < 1 || l.Quantity > maxQuantity
	}
	return len(b.Items) >= 1 && len(b.Items) <= maxLines && !slices.ContainsFunc(b.Items, badLine) &&
		!slices.ContainsFunc([]id{b.UserID, b.Reference, b.ClaimID, b.Replaces}, badID) &&
		(b.HoldSeconds >= 1 && b.HoldSeconds <= maxHoldSeconds || !has([]byte(`"hold_seconds"`)))
}

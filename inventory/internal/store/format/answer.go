package format

import (
	"crypto/sha256"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// NewRequest puts a command under an idempotency key.
//
// A retry is recognised by its fingerprint: the digest of the command's JSON, without the values
// that the server chose, followed by the verb. The verb tells apart commands whose fields are
// alike, and must never change.
func NewRequest(key, verb string, cmd stock.Command) (stock.Request, error) {
	fields, err := Marshal(stock.AsAsked(cmd))
	if err != nil {
		return stock.Request{}, fmt.Errorf("fingerprinting %s: %w", verb, err)
	}
	req := stock.Unkeyed(cmd)
	req.Key, req.Fingerprint = digest([]byte(key)), digest(append(fields, verb...))
	return req, nil
}

// digest returns the first 128 bits of a text's SHA-256.
func digest(text []byte) stock.Digest {
	sum := sha256.Sum256(text)
	return stock.Digest(sum[:len(stock.Digest{})])
}

var answerForms = []form{
	value(func(v *stock.Outcome) *outcome { return (*outcome)(v) }),
	value(func(v *stock.Refusal) *refusal { return (*refusal)(v) }),
	value(func(v *stock.RefusedLine) *refusedLine { return (*refusedLine)(v) }),
	value(func(v *stock.Reply) *reply { return &reply{(*outcome)(&v.Outcome), &v.Replayed} }),
}

type refusal struct {
	Code   stock.Code          `json:"code"`
	Detail string              `json:"detail"`
	Field  string              `json:"field,omitzero"`
	Lines  []stock.RefusedLine `json:"lines,omitempty"`

	Adjusted []stock.AdjustedLine `json:"adjusted,omitzero"`
}

type refusedLine struct {
	ProductID string     `json:"product_id"`
	Code      stock.Code `json:"code"`
	Requested int64      `json:"requested"`
	Available int64      `json:"available"`
}

type reply struct {
	*outcome
	Replayed *bool
}

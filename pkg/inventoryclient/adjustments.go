package inventoryclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Adjustments are a warehouse's counts and deliveries.
type Adjustments struct {
	Lines  []AdjustmentLine `json:"lines"`           // up to 1,000
	AsOf   time.Time        `json:"as_of,omitzero"`  // when the counts were true, and the deltas happened
	Reason string           `json:"reason,omitzero"` // for the ledger
	Atomic bool             `json:"atomic,omitzero"` // if any line is refused, apply none
}

// An AdjustmentLine has either a Delta or OnHand.
type AdjustmentLine struct {
	ProductID string `json:"product_id"`
	Delta     int64  `json:"delta,omitzero"`

	// OnHand is the units that were not sold at a point in the past, held ones included. The
	// point is AsOfVersion, the product's version in the last event that the counter had seen,
	// or else [Adjustments.AsOf]. The service allows for what has happened since.
	OnHand      *int64 `json:"on_hand,omitzero"`
	AsOfVersion int64  `json:"as_of_version,omitzero"`
}

// An AdjustedLine is a product as a line left it. If the line was refused, it has a Code, such
// as [ErrNotFound], [ErrInsufficientStock] or [ErrStaleCount], and no counts.
type AdjustedLine struct {
	ProductID string `json:"product_id"`
	Code      Code   `json:"code"`
	Stock     int64  `json:"stock"`
	Held      int64  `json:"held"`
	Shortfall int64  `json:"shortfall"`
	Version   int64  `json:"version"`
}

type adjustedLines struct {
	Lines []AdjustedLine `json:"lines"`
}

// AdjustMany applies counts and deltas to products, and returns a line for each, in the same
// order. A refused line is no error, so look at each Code.
//
// If the adjustments are atomic, a refused line is an [*Error] that matches the first such
// line's code, and has all the lines in Adjusted.
func (c *Client) AdjustMany(ctx context.Context, by Adjustments, opts ...Option) ([]AdjustedLine, error) {
	answer, err := post[adjustedLines](ctx, c, path("adjustments"), by, opts)
	if refusal, ok := errors.AsType[*Error](err); ok {
		var refused adjustedLines
		_ = json.Unmarshal(refusal.body, &refused) // a load balancer's own errors are not JSON
		refusal.Lines, refusal.Adjusted = nil, refused.Lines
	}
	if err != nil {
		return nil, err
	}
	if len(answer.Lines) != len(by.Lines) {
		return nil, fmt.Errorf("inventory: the answer to %d adjustments has %d lines", len(by.Lines), len(answer.Lines))
	}
	return answer.Lines, nil
}

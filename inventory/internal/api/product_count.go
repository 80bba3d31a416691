package api

import (
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

func (s *server) addCounts() {
	command[adjustMany](s, huma.Operation{
		OperationID: "adjust-many", Method: http.MethodPost, Path: "/v1/adjustments", DefaultStatus: http.StatusCreated,
		Summary: "Apply a warehouse's counts and deliveries to products, during a sale too", Tags: []string{"Products"},
		Responses: httpapi.Problems[adjustmentsError](s.api, nothingApplied),
	}, func(o stock.Outcome) *adjustedLines {
		if o.Adjusted == nil {
			return nil
		}
		return &adjustedLines{shownLines(*o.Adjusted)}
	})
}

type adjustmentLine struct {
	ProductID   id     `json:"product_id"`
	Delta       *int64 `json:"delta,omitempty" minimum:"-1000000000000" maximum:"1000000000000" doc:"Units that came or, if negative, went."`
	OnHand      *int64 `json:"on_hand,omitempty" minimum:"0" maximum:"1000000000000" doc:"In place of delta: the units that were not sold at as_of or as_of_version, held ones included."`
	AsOfVersion *int64 `json:"as_of_version,omitempty" minimum:"1" maximum:"9007199254740991" doc:"The product's version in the last event that the counter had seen. It beats as_of."`
}

type adjustMany struct {
	Keyed
	Body struct {
		Lines  []adjustmentLine `json:"lines" minItems:"1" maxItems:"1000" nullable:"false"`
		AsOf   instant          `json:"as_of,omitzero" doc:"When the counts were true, and the deltas happened."`
		Reason string           `json:"reason,omitempty" maxLength:"1000"`
		Atomic bool             `json:"atomic,omitempty" doc:"If any line is refused, apply none."`
	}
}

func (in adjustMany) command(*server) (stock.Command, error) {
	cmd := stock.AdjustMany{AsOf: time.Time(in.Body.AsOf).Truncate(time.Millisecond), Reason: in.Body.Reason, Atomic: in.Body.Atomic}
	for i, given := range in.Body.Lines {
		at, line := fmt.Sprintf("body.lines[%d]", i), stock.Adjustment{ProductID: string(given.ProductID), OnHand: given.OnHand}
		switch {
		case (given.Delta == nil) == (given.OnHand == nil):
			return nil, httpapi.Invalid(at, "give either delta or on_hand")
		case given.Delta != nil && given.AsOfVersion != nil:
			return nil, httpapi.Invalid(at+".as_of_version", "is only for on_hand; date a delta with as_of")
		case given.Delta != nil:
			line.Delta = *given.Delta
		case given.AsOfVersion != nil:
			line.AsOfVersion = *given.AsOfVersion
		case cmd.AsOf.IsZero():
			return nil, httpapi.Invalid(at+".on_hand", "needs as_of or as_of_version, to say which orders the count already takes off")
		}
		cmd.Lines = append(cmd.Lines, line)
	}
	return cmd, nil
}

type adjustedLine struct {
	ProductID string     `json:"product_id"`
	Code      stock.Code `json:"code,omitzero" enum:"not_found,insufficient_stock,stale_count,limit_reached" doc:"Why the line was refused. It then has no counts."`
	Stock     *int64     `json:"stock,omitempty"`
	Held      *int64     `json:"held,omitempty"`
	Shortfall *int64     `json:"shortfall,omitempty"`
	Version   *int64     `json:"version,omitempty"`
}

type adjustedLines struct {
	Lines []adjustedLine `json:"lines" doc:"In the order of the request's."`
}

// adjustmentsError is the problem of an atomic request.
type adjustmentsError struct {
	httpapi.Problem
	Lines []adjustedLine `json:"lines,omitempty" doc:"In the order of the request's. Those without a code show the product as it still is."`
}

func shownLines(lines []stock.AdjustedLine) []adjustedLine {
	shown := make([]adjustedLine, len(lines))
	for i := range lines {
		line := &lines[i]
		if shown[i] = (adjustedLine{ProductID: line.ProductID, Code: line.Code}); line.Code == "" {
			shown[i].Stock, shown[i].Held, shown[i].Shortfall, shown[i].Version = &line.Stock, &line.Held, &line.Shortfall, &line.Version
		}
	}
	return shown
}

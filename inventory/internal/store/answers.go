package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

const answerColumns = "key_digest, fingerprint, outcome"

// A storedOutcome is an outcome, or the id of the order that was sold. Most answers
// are sales, and the order's own row has all that they say.
type storedOutcome struct {
	Sold string `json:"sold,omitzero"`
	stock.Outcome
}

func answerStatement(w Write) *statement {
	st := insertInto("answers", answerColumns+", created_ms")
	for i := range w.Changes.Answers {
		a := &w.Changes.Answers[i]
		outcome := storedOutcome{Outcome: a.Outcome}
		if o := a.Outcome.Order; o != nil && o.JustSold() {
			outcome = storedOutcome{Sold: o.ID}
		}
		st.add([]any{a.Key[:], a.Fingerprint[:], asJSON(&outcome), w.Loaded.Now.UnixMilli()})
	}
	return st
}

type answerRow struct {
	key, fingerprint stock.Digest
	storedOutcome
}

var answers = view[answerRow]{
	query: "SELECT " + answerColumns + " FROM answers",
	scan: func(rows *sql.Rows) (a answerRow, err error) {
		var key, fingerprint sql.RawBytes
		err = rows.Scan(&key, &fingerprint, asJSON(&a.storedOutcome))
		copy(a.key[:], key)
		copy(a.fingerprint[:], fingerprint)
		return a, err
	},
}

// loadAnswers reads those that the keys have.
func (l *Loaded) loadAnswers(ctx context.Context, q querier, keys []any) error {
	var found []answerRow
	sold := map[string]*stock.Order{}
	err := answers.eachIn(ctx, q, func(a answerRow) {
		if found = append(found, a); a.Sold != "" {
			sold[a.Sold] = nil
		}
	}, "key_digest", keys, "")
	if err != nil {
		return err
	}
	err = orders.eachIn(ctx, q, func(o stock.Order) { sold[o.ID] = new(o.AsSold()) }, "id", distinct(slices.Collect(maps.Keys(sold))), "")
	for _, a := range found {
		if a.Sold != "" {
			if a.Order = sold[a.Sold]; a.Order == nil {
				a.Outcome = stock.NoOrder(a.Sold) // deleted by hand, which the audit reports
			}
		}
		l.Answers[a.key] = stock.Answer{Key: a.key, Fingerprint: a.fingerprint, Outcome: a.Outcome}
	}
	return err
}

package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// An answer has an outcome, or the id of the order that was sold. Most answers are
// sales, and the order's own row has all that they say.
const answerColumns = "key_digest, fingerprint, sold_id, outcome"

func answerStatement(w Write) *statement {
	st, now := insertInto("answers", answerColumns+", created_ms"), w.Loaded.Now.UnixMilli()
	for i := range w.Changes.Answers {
		if a := &w.Changes.Answers[i]; a.Outcome.Order != nil && a.Outcome.Order.JustSold() {
			st.add([]any{a.Key[:], a.Fingerprint[:], a.Outcome.Order.ID, nil, now})
		} else {
			st.add([]any{a.Key[:], a.Fingerprint[:], nil, asJSON(&a.Outcome), now})
		}
	}
	return st
}

type answerRow struct {
	stock.Answer
	soldID string
}

var answers = view[answerRow]{
	query: "SELECT " + answerColumns + " FROM answers",
	scan: func(rows *sql.Rows) (a answerRow, err error) {
		var key, fingerprint sql.RawBytes
		err = rows.Scan(&key, &fingerprint, (*optional)(&a.soldID), asJSON(&a.Outcome))
		copy(a.Key[:], key)
		copy(a.Fingerprint[:], fingerprint)
		return a, err
	},
}

// loadAnswers reads those that the keys have.
func (l *Loaded) loadAnswers(ctx context.Context, q querier, keys []any) error {
	var found []answerRow
	sold := map[string]*stock.Order{}
	err := answers.eachIn(ctx, q, func(a answerRow) {
		if found = append(found, a); a.soldID != "" {
			sold[a.soldID] = nil
		}
	}, "key_digest", keys, "")
	if err != nil {
		return err
	}
	err = orders.eachIn(ctx, q, func(o stock.Order) { sold[o.ID] = new(o.AsSold()) }, "id", distinct(slices.Collect(maps.Keys(sold))), "")
	if err != nil {
		return err
	}
	for _, a := range found {
		if a.soldID != "" {
			if a.Outcome.Order = sold[a.soldID]; a.Outcome.Order == nil {
				a.Outcome = stock.NoOrder(a.soldID) // deleted by hand, which the audit reports
			}
		}
		l.Answers[a.Key] = a.Answer
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// An answer has an outcome, or the id of the order that was sold. Most answers are
// sales, and the order's own row has all that they say but the time, which is the answer's.
const answerColumns = "key_digest, fingerprint, sold_id, outcome, created_ms"

func answerStatement(w Write) *statement {
	st, now := insertInto("answers", answerColumns), w.Loaded.Now.UnixMilli()
	var last *stock.Outcome
	var text driver.Value
	for i := range w.Changes.Answers {
		a := &w.Changes.Answers[i]
		if a.Outcome.Order != nil && a.Outcome.Order.SoldAt(w.Loaded.Now) {
			st.add([]any{a.Key[:], a.Fingerprint[:], a.Outcome.Order.ID, nil, now})
			continue
		}
		if !reflect.DeepEqual(last, &a.Outcome) { // a crowd is mostly refused in the same words
			last = &a.Outcome
			if text, st.err = asJSON(last).Value(); st.err != nil {
				break
			}
		}
		st.add([]any{a.Key[:], a.Fingerprint[:], nil, text, now})
	}
	return st
}

type answerRow struct {
	stock.Answer
	soldID  string
	created time.Time
}

var answers = view[answerRow]{
	query: "SELECT " + answerColumns + " FROM answers",
	scan: func(rows scanner) (a answerRow, err error) {
		var key, fingerprint sql.RawBytes
		err = rows.Scan(&key, &fingerprint, (*optional)(&a.soldID), asJSON(&a.Outcome), (*millis)(&a.created))
		copy(a.Key[:], key)
		copy(a.Fingerprint[:], fingerprint)
		return a, err
	},
}

// Replay returns the reply to a request whose key has an answer, and applies nothing.
func (s *Store) Replay(ctx context.Context, req stock.Request) (reply stock.Reply, found bool, err error) {
	conn, err := s.primary(ctx, s.readers) // any other server may lack the answer
	if err != nil {
		return reply, false, err
	}
	defer conn.Close()
	l := Loaded{State: stock.State{Answers: map[stock.Digest]stock.Answer{}}, damage: map[string]error{}}
	if err := l.loadAnswers(ctx, conn, []any{req.Key[:]}); err != nil {
		return reply, false, err
	}
	if answer, ok := l.Answers[req.Key]; ok {
		return answer.Replay(req), true, nil
	}
	return reply, false, l.damage[string(req.Key[:])]
}

// loadAnswers reads those that the keys have.
func (l *Loaded) loadAnswers(ctx context.Context, q querier, keys []any) error {
	var found []answerRow
	var soldIDs []string
	spoil := func(a answerRow, err error) { l.damage[string(a.Key[:])] = fmt.Errorf("the answer to a key: %w", err) }
	err := answers.skipping(spoil).eachIn(ctx, q, func(a answerRow) {
		if found = append(found, a); a.soldID != "" {
			soldIDs = append(soldIDs, a.soldID)
		}
	}, "key_digest", keys, "")
	if err != nil {
		return err
	}
	sold, spoilt := map[string]stock.Order{}, map[string]error{}
	err = orders.skipping(func(o stock.Order, err error) { spoilt[o.ID] = err }).
		eachIn(ctx, q, func(o stock.Order) { sold[o.ID] = o }, "id", distinct(soldIDs), "")
	if err != nil {
		return err
	}
	for _, a := range found {
		if err := spoilt[a.soldID]; err != nil {
			spoil(a, err)
			continue
		}
		if o, ok := sold[a.soldID]; ok {
			a.Outcome.Order = new(o.AsSold(a.created))
		} else if a.soldID != "" {
			a.Outcome = stock.NoOrder(a.soldID) // deleted by hand, which the audit reports
		}
		l.Answers[a.Key] = a.Answer
	}
	return nil
}

package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// No index leads from a user to their answers, because every change would pay for it. So an erasure
// walks all the keys. The database passes over a stretch of them at a time, and sends only the answers
// that could be the user's. A sale's answer needs no redacting, since it is read from its order.
const (
	stretchAnswers = 10_000
	stretchMatches = 200
)

var lastDigest = stock.Digest(bytes.Repeat([]byte{0xff}, len(stock.Digest{})))

// A redaction is what the steps of a user's erasure have left to do.
type redaction struct {
	stock.ConcludeErasure
	keys    map[stock.Digest]bool
	scanned stock.Digest // by all of the steps
}

func readRedaction(ctx context.Context, q querier, userID string) (*redaction, error) {
	type stepRow struct {
		id                  string
		user, keys, scanned []byte
		stock.Erasure
	}
	steps := view[stepRow]{query: "SELECT " + stepColumns + " FROM erasure_steps", scan: func(rows scanner) (s stepRow, err error) {
		err = rows.Scan(&s.id, &s.user, &s.keys, &s.Orders, &s.Claims, &s.Bookings, &s.scanned)
		return s, err
	}}
	r := &redaction{ConcludeErasure: stock.ConcludeErasure{UserID: userID}, keys: map[stock.Digest]bool{}, scanned: lastDigest}
	user := format.DigestOf(userID)
	return r, steps.each(ctx, q, func(s stepRow) {
		r.StepIDs = append(r.StepIDs, s.id)
		r.Erased = stock.Erasure{Orders: r.Erased.Orders + s.Orders, Claims: r.Erased.Claims + s.Claims, Bookings: r.Erased.Bookings + s.Bookings}
		for key := range slices.Chunk(s.keys, len(stock.Digest{})) {
			r.keys[digestIn(key)] = true
		}
		if bytes.Compare(s.scanned, r.scanned[:]) < 0 {
			r.scanned = digestIn(s.scanned)
		}
	}, "WHERE user_digest = ?", user[:])
}

func digestIn(column []byte) (d stock.Digest) {
	copy(d[:], column)
	return d
}

// RedactAnswers removes a user whose records have been erased from the next stretch of the stored
// answers. It takes no lock. Once none is left, it returns the command that concludes the erasure.
func (s *Store) RedactAnswers(ctx context.Context, userID string) (conclusion stock.ConcludeErasure, done bool, err error) {
	conn, err := s.primary(ctx, s.readers) // any other server may lack the latest answers
	if err != nil {
		return conclusion, false, err
	}
	defer conn.Close()
	r, err := readRedaction(ctx, conn, userID)
	if err != nil || r.scanned == lastDigest {
		return r.ConcludeErasure, err == nil, err
	}
	updates, upTo, err := r.scan(ctx, conn)
	if err != nil {
		return conclusion, false, err
	}

	tx, err := s.begin(ctx)
	if err != nil {
		return conclusion, false, err
	}
	defer tx.close()
	if err = tx.run(ctx, append(updates, advanceStatement(r.StepIDs, upTo))); err == nil {
		err = tx.commit(ctx)
	}
	return conclusion, false, s.explain(err)
}

// scan returns the statements that redact the next stretch, and the key at which that ends.
func (r *redaction) scan(ctx context.Context, q querier) (updates []*statement, upTo stock.Digest, err error) {
	const endOfStretch = "SELECT key_digest FROM answers WHERE key_digest > ? ORDER BY key_digest LIMIT 1 OFFSET ?"
	end := lastDigest[:]
	if err := q.QueryRowContext(ctx, endOfStretch, r.scanned[:], stretchAnswers-1).Scan(&end); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, upTo, err
	}
	quotedID, err := format.Marshal(r.UserID)
	if err != nil {
		return nil, upTo, err
	}

	const candidates = `WHERE key_digest > ? AND key_digest <= ? AND (INSTR(outcome, ?) > 0 OR ? AND INSTR(outcome, '"duplicate_key"') > 0)
		ORDER BY key_digest LIMIT ?`
	var text []byte
	var matches int
	upTo = digestIn(end)
	err = answers.also("outcome", &text).each(ctx, q, func(a answerRow) {
		if matches++; matches == stretchMatches {
			upTo = a.Key
		}
		if redacted, changed := a.Outcome.Redacted(r.UserID, func(key string) bool { return r.keys[format.DigestOf(key)] }); changed {
			// The time tells this answer from a later one, should the key be pruned and used anew.
			update := &statement{head: "UPDATE answers SET outcome = ? WHERE ", match: "key_digest = ? AND created_ms = ?"}
			update.add([]any{amended(text, a.Outcome, redacted), a.Key[:], a.created.UnixMilli()})
			updates = append(updates, update)
		}
	}, candidates, r.scanned[:], end, `"user_id":`+string(quotedID), len(r.keys) > 0, stretchMatches)
	return updates, upTo, err
}

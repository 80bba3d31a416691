package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A Webhook is how far one endpoint has come in the feed.
//
// It is also the lease on sending to that endpoint. Each save raises the row's revision, and
// applies only to the revision that the replica last read or saved. So once another replica has
// taken over, the former sender can save nothing, however long it was frozen.
type Webhook struct {
	Name   string
	Origin string // the scheme and host of its URL

	Cursor  Cursor // the endpoint has accepted all that it wants of the events before it
	Pending int    // the events in the message that was sent from there, if one was

	Failures    int // since the last success
	LastError   string
	LastErrorAt time.Time

	Gaps, Missed int64 // how often pruning has overtaken the cursor, and by how many events in all
	LastGapAt    time.Time

	// Lease is what was left of the lease when the row was read, and is negative once it has ended.
	Lease time.Duration

	revision int64
	now      time.Time // the database's, when the row was read
	read     time.Time // this replica's
}

// Now returns the time by the database's clock, counted on from when the row was read.
func (w *Webhook) Now() time.Time { return w.now.Add(time.Since(w.read)) }

func (d *dialect) webhooks() view[Webhook] {
	return view[Webhook]{
		query: "SELECT name, origin, revision, lease_ms, position, mark, pending, failures, last_error, error_ms, gaps, missed, gap_ms, " +
			d.nowMillis + " FROM feed_webhooks",
		scan: func(rows scanner) (w Webhook, err error) {
			var leaseEnd time.Time
			err = rows.Scan(&w.Name, &w.Origin, &w.revision, (*millis)(&leaseEnd), &w.Cursor.Position, &w.Cursor.Mark, &w.Pending,
				&w.Failures, (*optional)(&w.LastError), (*millis)(&w.LastErrorAt), &w.Gaps, &w.Missed, (*millis)(&w.LastGapAt), (*millis)(&w.now))
			w.Lease, w.read = leaseEnd.Sub(w.now), time.Now()
			return w, err
		},
	}
}

// OpenWebhook reads an endpoint's row. A new name gets one, which starts at the oldest event.
func (s *Store) OpenWebhook(ctx context.Context, name, origin string) (Webhook, error) {
	w, err := s.webhooks().one(ctx, s.reader, "name", name)
	if !errors.Is(err, ErrNotFound) {
		return w, err
	}
	start, err := s.OldestCursor(ctx)
	if err != nil {
		return w, err
	}
	insert := "INSERT INTO feed_webhooks (name, origin, lease_ms, position, mark) VALUES (?, ?, " + s.nowMillis + ", ?, ?) " + s.upsert + " name = name" //nolint:gosec // Only the dialect's SQL.
	if _, err := s.writer.ExecContext(ctx, insert, name, origin, start.Position, start.Mark); err != nil {
		return w, s.explain(err)
	}
	return s.webhooks().one(ctx, s.reader, "name", name)
}

// SaveWebhook stores w, and leases the row from now on. It returns [ErrConflict] if another
// replica has saved it since w was read. It is one statement, so a replica that freezes holds no lock.
func (s *Store) SaveWebhook(ctx context.Context, w *Webhook, lease time.Duration) error {
	update := "UPDATE feed_webhooks SET revision = revision + 1, lease_ms = " + s.nowMillis + " + ?, origin = ?, position = ?, mark = ?, pending = ?, " + //nolint:gosec // Only the dialect's SQL.
		"failures = ?, last_error = ?, error_ms = ?, gaps = ?, missed = ?, gap_ms = ? WHERE name = ? AND revision = ?"
	result, err := s.writer.ExecContext(ctx, update, lease.Milliseconds(), w.Origin, w.Cursor.Position, w.Cursor.Mark, w.Pending,
		w.Failures, optional(w.LastError), millis(w.LastErrorAt), w.Gaps, w.Missed, millis(w.LastGapAt), w.Name, w.revision)
	if err != nil {
		return s.explain(err)
	}
	switch saved, err := result.RowsAffected(); {
	case err != nil:
		return err
	case saved == 0:
		return ErrConflict
	}
	w.revision++
	return nil
}

// A WebhookLag is a [Webhook] with how far it is behind the numbered events.
type WebhookLag struct {
	Webhook
	Events int64
	Age    time.Duration // of the first of them that is kept
}

// WebhookLags returns, in order of name, the webhooks that have been leased within a time.
func (s *Store) WebhookLags(ctx context.Context, within time.Duration) ([]WebhookLag, error) {
	rows, err := s.webhooks().all(ctx, s.reader, "WHERE lease_ms > "+s.nowMillis+" - ? ORDER BY name", within.Milliseconds())
	if err != nil {
		return nil, err
	}
	end, _, err := s.feedEnd(ctx, s.reader)
	if err != nil {
		return nil, err
	}
	next := "SELECT at_ms FROM feed_events " + s.byPosition() + " WHERE position > ? AND position <= ? AND n > 0 ORDER BY position LIMIT 1"
	lags := make([]WebhookLag, len(rows))
	for i, w := range rows {
		at := w.now
		if err := s.reader.QueryRowContext(ctx, next, w.Cursor.Position, end.Position).Scan((*millis)(&at)); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		lags[i] = WebhookLag{Webhook: w, Events: max(0, end.Position-w.Cursor.Position), Age: max(0, w.now.Sub(at))}
	}
	return lags, nil
}

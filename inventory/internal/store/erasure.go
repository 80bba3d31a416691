package store

import (
	"context"
	"fmt"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// An erasure changes the user's records first, and redacts the stored answers afterwards. In the
// other order, a command could copy the user from a record into an answer that the scan had passed.
//
// So each step that changes records commits a row of erasure_steps, which says that answers are
// still to be redacted, of which user and keys, and how far the scan has come. Whoever erases that
// user next goes on from there, on any replica. The rows go when the erasure is answered.

// Buyers may wait behind a step, so it takes at most this many records, and about this many locks.
const (
	stepRecords = 200
	stepLocks   = 100
)

// A stepPlan packs records into one command, for as long as there is room for their locks.
type stepPlan struct {
	stock.Erase
	locks map[stock.Resource]bool
}

func (p *stepPlan) add(ids *[]string, id string, resources []stock.Resource) (added bool) {
	if len(p.locks) >= stepLocks {
		return false
	}
	for _, r := range resources {
		p.locks[r] = true
	}
	*ids = append(*ids, id)
	return true
}

func (p *stepPlan) addOrder(o stock.Order)     { p.add(&p.OrderIDs, o.ID, o.Resources()) }
func (p *stepPlan) addBooking(b stock.Booking) { p.add(&p.BookingIDs, b.ID, b.Resources()) }

// addClaim meets a claim that is in an order only if that was placed during the erasure, or is damaged.
func (p *stepPlan) addClaim(c stock.Claim) {
	if p.add(&p.ClaimIDs, c.ID, c.Resources()) && c.OrderID != "" {
		p.OrderIDs = append(p.OrderIDs, c.OrderID)
	}
}

func (p *stepPlan) empty() bool { return len(p.locks) == 0 }

// NextErasureStep returns a command for some of the records that still name a user, unless none does.
//
// With obstaclesFirst, it looks first for those that could forbid the erasure, so that a refusal
// comes before any change.
func (s *Store) NextErasureStep(ctx context.Context, userID string, obstaclesFirst bool) (step stock.Erase, found bool, err error) {
	conn, err := s.primary(ctx, s.readers) // any other server may lack the latest records
	if err != nil {
		return step, false, err
	}
	defer conn.Close()
	p := &stepPlan{Erase: stock.Erase{UserID: userID}, locks: map[stock.Resource]bool{}}
	if obstaclesFirst {
		err = s.planObstacles(ctx, conn, p)
	}
	const some = "WHERE user_id = ? LIMIT ?"
	if err == nil && p.empty() {
		err = orders.using(&s.dialect, "orders_by_user").each(ctx, conn, p.addOrder, some, userID, stepRecords)
	}
	if err == nil && p.empty() {
		err = claims.using(&s.dialect, "claims_by_user").each(ctx, conn, p.addClaim, some, userID, stepRecords)
	}
	if err == nil && p.empty() {
		err = bookings.using(&s.dialect, "bookings_by_user").each(ctx, conn, p.addBooking, some, userID, stepRecords)
	}
	return p.Erase, !p.empty(), err
}

// planObstacles adds a live hold, and the latest open bookings.
func (s *Store) planObstacles(ctx context.Context, q querier, p *stepPlan) error {
	now, err := s.now(ctx, q)
	if err != nil {
		return err
	}
	err = orders.using(&s.dialect, "orders_by_user").each(ctx, q, p.addOrder,
		"WHERE user_id = ? AND status = 'held' AND expires_ms > ? LIMIT 1", p.UserID, now.UnixMilli())
	if err != nil {
		return err
	}
	return bookings.using(&s.dialect, "bookings_by_user").each(ctx, q, p.addBooking,
		"WHERE user_id = ? AND "+openBooking+" AND day >= ? ORDER BY day DESC LIMIT ?",
		p.UserID, string(stock.DateOf(now.AddDate(0, 0, -1))), stepRecords) // yesterday is today in some zones
}

const stepColumns = "id, user_digest, key_digests, orders, claims, bookings, scanned"

func erasureStatements(w Write) []*statement {
	if len(w.Changes.StepsTaken)+len(w.Changes.StepsConcluded) == 0 {
		return nil
	}
	taken := insertInto("erasure_steps", stepColumns)
	for _, step := range w.Changes.StepsTaken {
		var keyDigests []byte
		for _, key := range step.UniqueKeys {
			digest := format.DigestOf(key)
			keyDigests = append(keyDigests, digest[:]...)
		}
		user, start := format.DigestOf(step.UserID), stock.Digest{}
		taken.add([]any{step.ID, user[:], keyDigests, step.Erased.Orders, step.Erased.Claims, step.Erased.Bookings, start[:]})
	}
	concluded := &statement{head: "DELETE FROM erasure_steps WHERE id IN (", tail: ")"}
	for _, id := range w.Changes.StepsConcluded {
		concluded.add([]any{id})
	}
	return []*statement{taken, concluded}
}

// advanceStatement notes that the answers up to a key are redacted of what some steps erased.
func advanceStatement(stepIDs []string, upTo stock.Digest) *statement {
	st := &statement{head: fmt.Sprintf("UPDATE erasure_steps SET scanned = X'%x' WHERE scanned < X'%[1]x' AND id IN (", upTo), tail: ")"}
	for _, id := range stepIDs {
		st.add([]any{id})
	}
	return st
}

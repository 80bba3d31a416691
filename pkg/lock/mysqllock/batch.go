package mysqllock

import (
	"slices"
	"strings"
)

// A batch is what one call asks of the database, or several calls together. All of it may
// be sent twice, if the reply to the first attempt is lost.
type batch struct {
	join     []arrival
	renew    []digest
	release  []digest
	withdraw []digest // tickets that may not have joined yet, and then never will
	reap     []digest // tickets to end if they have expired
	sweep    revision // ended tickets are deleted up to this
	begin    []run
	recall   []string // names whose last run is to be read
	probe    bool     // to write even if there is nothing to write
}

// An arrival is a ticket that is yet to be numbered.
type arrival struct {
	digest digest
	ttl    micros
	ticket string
}

func (b *batch) add(other batch) {
	b.join = append(b.join, other.join...)
	b.renew = append(b.renew, other.renew...)
	b.release = append(b.release, other.release...)
	b.withdraw = append(b.withdraw, other.withdraw...)
	b.begin = append(b.begin, other.begin...)
	b.recall = append(b.recall, other.recall...)
	b.probe = b.probe || other.probe
}

// movesLine reports whether the batch adds or ends tickets.
func (b *batch) movesLine() bool {
	return len(b.join)+len(b.release)+len(b.withdraw)+len(b.reap) > 0
}

func (b *batch) writes() bool {
	return b.movesLine() || len(b.renew)+len(b.begin) > 0 || b.sweep > 0 || b.probe
}

// size is about how many bytes the batch adds to a request.
func (b *batch) size() int {
	const row = 200
	size := row * (len(b.join) + len(b.renew) + len(b.release) + len(b.withdraw) + len(b.begin) + len(b.recall))
	for _, a := range b.join {
		size += len(a.ticket)
	}
	return size
}

// A script is statements on one namespace, to be sent as one request.
type script struct {
	namespace  []byte
	statements []string
	args       []any
}

func (s *script) add(statement string, args ...any) {
	s.statements, s.args = append(s.statements, statement), append(s.args, args...)
}

func (s *script) text() string { return strings.Join(s.statements, ";\n") }

// transaction adds a batch's writes, from a Driver that has read up to the revision seen.
// It leaves its own revision in @revision.
func (s *script) transaction(b batch, seen revision) {
	numbers := max(len(b.join), 1)
	s.add("BEGIN")
	// A new row counts as swept, so whoever knew the namespace before a wipe reads it afresh.
	s.add(`INSERT INTO lockstock_namespaces (namespace, revision, swept) VALUES (?, `+clock+` + ?, `+clock+`)
		ON DUPLICATE KEY UPDATE revision = GREATEST(revision, `+clock+`) + ?`, s.namespace, numbers, numbers)
	// The time is read here, after the wait for that row.
	s.add(`SELECT revision, swept, `+clock+` INTO @revision, @swept, @now FROM lockstock_namespaces WHERE namespace = ?`, s.namespace)

	s.join(b.join, seen)
	s.update(b.renew, "ends_us = @now + ttl_us", "ends_us > @now")
	s.update(b.release, endTicket, "ends_us > @now")
	s.update(b.reap, endTicket, "ends_us <= @now")
	s.withdraw(b.withdraw)
	for _, r := range b.begin {
		s.beginRun(r)
	}
	if b.sweep > 0 || b.probe { // a login that may not delete should fail now, and not at the first sweep
		s.sweep(b.sweep)
	}
	s.add("COMMIT")
}

const (
	insertTickets = "INSERT INTO lockstock_tickets (namespace, digest, fence, revision, ended, ends_us, ttl_us, ticket) VALUES "
	endTicket     = "ended = TRUE, ends_us = @now, ticket = ''"
)

// join adds tickets, in order, unless they are there already.
//
// A request can be held up in the network until its ticket has been withdrawn. It then meets
// the ended row, or else the sweep has passed the revision that its sender had seen. In that
// case its tickets start in 1970, so that they have expired.
func (s *script) join(arrivals []arrival, seen revision) {
	if len(arrivals) == 0 {
		return
	}
	var args []any
	for i, a := range arrivals {
		args = append(args, s.namespace, a.digest[:], len(arrivals)-1-i, seen, a.ttl, a.ttl, []byte(a.ticket))
	}
	const row = "(?, ?, @revision - ?, @revision, FALSE, IF(@swept <= ?, @now, 0) + ?, ?, ?)"
	s.add(insertTickets+list(row, len(arrivals))+" ON DUPLICATE KEY UPDATE fence = fence", args...)
}

func (s *script) withdraw(digests []digest) {
	if len(digests) == 0 {
		return
	}
	var args []any
	for _, d := range digests {
		args = append(args, s.namespace, d[:])
	}
	const row = "(?, ?, 0, @revision, TRUE, @now, 0, '')"
	s.add(insertTickets+list(row, len(digests))+" ON DUPLICATE KEY UPDATE revision = @revision, "+endTicket, args...)
}

// update changes those of the tickets that have not ended and meet a condition. It names its
// index because a small table would be scanned, which locks other namespaces' rows.
func (s *script) update(digests []digest, change, condition string) {
	if len(digests) == 0 {
		return
	}
	args := []any{s.namespace}
	for _, d := range digests {
		args = append(args, d[:])
	}
	s.add(`UPDATE lockstock_tickets FORCE INDEX (PRIMARY) SET revision = @revision, `+change+`
		WHERE namespace = ? AND digest IN (`+list("?", len(digests))+`) AND NOT ended AND `+condition, args...)
}

// sweep starts where the last one stopped. While a backup runs, InnoDB keeps deleted rows,
// and to search from the beginning would take longer each time.
func (s *script) sweep(upTo revision) {
	s.add(`DELETE t FROM lockstock_tickets t FORCE INDEX (changes)
		WHERE namespace = ? AND revision > @swept AND revision <= ? AND ended`, s.namespace, upTo)
	s.add("UPDATE lockstock_namespaces SET swept = GREATEST(swept, ?) WHERE namespace = ?", upTo, s.namespace)
	s.sweepRuns()
}

func list(item string, n int) string { return strings.Join(slices.Repeat([]string{item}, n), ", ") }

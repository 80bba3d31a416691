// Package doctor finds the settings of a store under which Lockstock cannot keep its
// promises. It only reads, over connections of its own, so it never stands in the way
// of a lock or a sale.
//
// A [Check] looks at one server. [Command] runs checks once, for a person, and a [Watch]
// runs them for as long as a service serves.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Code is the stable name of a kind of finding.
type Code string

// The codes.
const (
	RedisReplicated       Code = "redis_replicated"
	RedisEvicts           Code = "redis_evicts"
	RedisNotDurable       Code = "redis_not_durable"
	RedisSameNode         Code = "redis_same_node"
	MySQLNotDurable       Code = "mysql_not_durable"
	MySQLLossyReplication Code = "mysql_lossy_replication"
	UnsupportedStore      Code = "unsupported_store"
)

// A Finding is something about a store that puts a promise at risk.
type Finding struct {
	Code  Code   `json:"code"`
	Store string `json:"store"`
	Risk  string `json:"risk"`
	Cure  string `json:"cure"`
}

// Err returns the finding as the cause of a failure.
func (f Finding) Err() error { return fmt.Errorf("%s: %s: %s %s", f.Code, f.Store, f.Risk, f.Cure) }

// Unchecked is something that a store did not reveal. Its code is the finding that
// could not be ruled out, and is empty if none could.
type Unchecked struct {
	Code   Code   `json:"code,omitzero"`
	Store  string `json:"store"`
	Reason string `json:"reason"`
}

const (
	lookTimeout = 5 * time.Second

	// The times between two looks of a [Watch].
	soon   = time.Second      // while the service waits for the answer to change
	often  = 5 * time.Second  // for what one command on the server can change
	seldom = 30 * time.Second // for what takes a restart or a new address to change
)

// A Check is a way to look at one server.
type Check struct {
	store string // such as "redis at host:6379", and never with a login
	every time.Duration
	uses  MySQLUse // of a MySQL server

	// look returns an error if the server cannot be reached, or refuses the login.
	look func(context.Context, *notes) error
}

// Distinct leaves out each check that an earlier one covers, so that no finding is reported twice.
func Distinct(checks []Check) (distinct []Check) {
	for _, c := range checks {
		if !slices.ContainsFunc(distinct, func(first Check) bool { return first.covers(c) }) {
			distinct = append(distinct, c)
		}
	}
	return distinct
}

func (c Check) covers(other Check) bool {
	return c.store == other.store && other.uses != 0 && c.uses&other.uses == other.uses
}

func (c Check) run(ctx context.Context) (notes, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	n := notes{store: c.store}
	err := c.look(ctx, &n)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", lookTimeout)
	}
	return n, err
}

// notes are what one look has seen.
type notes struct {
	store     string
	findings  []Finding
	unchecked []Unchecked
}

func (n *notes) find(code Code, risk, cure string) {
	n.findings = append(n.findings, Finding{code, n.store, risk, cure})
}

func (n *notes) cannotTell(code Code, reason string) {
	n.unchecked = append(n.unchecked, Unchecked{code, n.store, reason})
}

// wantVersion notes a version, such as "8.4.2-log", that is older than the least.
func (n *notes) wantVersion(product, version, least string) {
	has, ok := parseVersion(version)
	switch wanted, _ := parseVersion(least); {
	case !ok:
		n.cannotTell(UnsupportedStore, fmt.Sprintf("The server does not give its version. It should be %s %s or later.", product, least))
	case slices.Compare(has, wanted) < 0:
		n.find(UnsupportedStore,
			fmt.Sprintf("This is %s %s, which is older than any version that Lockstock is tested on, and may lack something that it relies on.", product, version),
			fmt.Sprintf("Upgrade to %s %s or later.", product, least))
	}
}

func parseVersion(text string) (numbers []int, ok bool) {
	var major, minor, patch int
	read, _ := fmt.Sscanf(text, "%d.%d.%d", &major, &minor, &patch) // the patch is optional
	return []int{major, minor, patch}, read >= 2
}

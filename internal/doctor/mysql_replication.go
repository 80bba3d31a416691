package doctor

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// leastSemiSyncTimeout is long enough for an operator to mend a replica before its
// primary gives up on it. No value means "never".
const leastSemiSyncTimeout = time.Hour

// mysqlReplication judges the strongest kind of replication that is on, since that is
// what a fail-over would use. Asynchronous replicas beside it, as for reports, do no harm.
func (n *notes) mysqlReplication(f mysqlFacts, uses MySQLUse) {
	var p problems
	switch {
	case f.on("wsrep_on"):
		p.galera(f)
		n.cannotTell(MySQLLossyReplication, "Every node of a Galera cluster takes writes, and none can tell where the others' come from. Make sure that all clients use the same node.")
	case f.values["group_replication_group_name"] != "":
		p.group(f)
	case f.on("rpl_semi_sync_source_enabled"):
		p.semiSync(f, "rpl_semi_sync_source_", "wait_no_replica")
	case f.on("rpl_semi_sync_master_enabled"): // MariaDB, and MySQL's older plugin
		p.semiSync(f, "rpl_semi_sync_master_", "wait_no_slave")
	case !f.replicas.Valid:
		n.cannotTell(MySQLLossyReplication, "The login may not list the server's replicas, which takes the REPLICATION SLAVE privilege. Any that it has are asynchronous: make sure that none is ever promoted.")
	case f.replicas.V:
		p.add("the server confirms a commit before any of its replicas has it", fmt.Sprintf(
			"Use semi-synchronous replication with the wait point AFTER_SYNC and a timeout of at least %d ms, or Group Replication with one primary.",
			leastSemiSyncTimeout.Milliseconds()))
	}
	p.note(n, MySQLLossyReplication, "After a fail-over, "+uses.words("confirmed orders can be missing", "a lock that is held can be granted again"))
}

func (p *problems) semiSync(f mysqlFacts, prefix, waitAlone string) {
	if point := f.values[prefix+"wait_point"]; point != "AFTER_SYNC" {
		p.add("with the wait point "+point+", others can read a commit before any replica has it", "Set "+prefix+"wait_point to AFTER_SYNC.")
	}
	least := leastSemiSyncTimeout.Milliseconds()
	// MariaDB's can be too large for an integer.
	if timeout, err := strconv.ParseFloat(f.values[prefix+"timeout"], 64); err == nil && timeout < float64(least) {
		p.add(fmt.Sprintf("the server stops waiting for a replica after %.0f ms", timeout), fmt.Sprintf("Set %stimeout to %d or more.", prefix, least))
	}
	if f.values[prefix+waitAlone] == "OFF" {
		p.add("the server does not wait while too few replicas are connected", "Set "+prefix+waitAlone+" to ON.")
	}
	if f.values[prefix+"status"] == "OFF" {
		p.add("the server has fallen back to asynchronous replication", "Connect a semi-synchronous replica, and let it catch up.")
	}
}

func (p *problems) group(f mysqlFacts) {
	if f.values["group_replication_single_primary_mode"] == "OFF" {
		p.add("the group has several primaries, so a commit on one need not be visible on the next",
			"Run SELECT group_replication_switch_to_single_primary_mode().")
	}
	// Every other level includes BEFORE_ON_PRIMARY_FAILOVER.
	if f.values["group_replication_consistency"] == "EVENTUAL" {
		p.add("with group_replication_consistency EVENTUAL, a new primary answers before it has applied the old one's commits",
			"Set group_replication_consistency to BEFORE_ON_PRIMARY_FAILOVER on every member.")
	}
}

func (p *problems) galera(f mysqlFacts) {
	const beforeReads = 1 // the bit of wsrep_sync_wait
	if wait, err := strconv.Atoi(f.values["wsrep_sync_wait"]); err == nil && wait&beforeReads == 0 {
		p.add("without wsrep_sync_wait, the next node answers before it has applied the last one's commits", "Set wsrep_sync_wait to 1 on every node.")
	}
	for _, option := range []string{"pc.ignore_sb", "pc.ignore_quorum"} {
		if strings.Contains(f.values["wsrep_provider_options"], option+" = true") {
			p.add("with "+option+", a node that is cut off goes on confirming commits alone", "Set "+option+" to false in wsrep_provider_options.")
		}
	}
}

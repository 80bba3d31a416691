package doctor

import (
	"database/sql"
	"testing"
)

// These are servers that the tests cannot install. tests/doctor has those that they can.
func TestAServerIsJudgedByTheVersionThatItGives(t *testing.T) {
	for version, supported := range map[string]bool{
		"5.7.44-log": false, "8.0.18": false, "8.0.19": true, "8.0.100-28": true, "10.0.1": true,
		"10.9.8-MariaDB": false, "10.11.0-MariaDB-log": true, "11.4.2-MariaDB": true,
		"8.0.11-TiDB-v8.5.0": false, "8.0.30-Vitess": false,
	} {
		var n notes
		n.mysql(mysqlFacts{map[string]string{"version": version, "innodb_flush_log_at_trx_commit": "1"}, sql.Null[bool]{Valid: true}}, ForStock)
		if refused := len(n.findings) == 1 && n.findings[0].Code == UnsupportedStore; refused == supported || n.unchecked != nil {
			t.Errorf("%s: got %+v", version, n)
		}
	}
}

func TestAServerThatShowsNothingHasNoFinding(t *testing.T) {
	var n notes
	n.mysql(mysqlFacts{}, ForStock)
	if n.findings != nil || len(n.unchecked) != 3 {
		t.Errorf("got %+v, want its version, durability and replication unchecked", n)
	}
}

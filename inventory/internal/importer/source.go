package importer

import (
	"fmt"
	"strings"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
)

// A ledger does not tell a count from a delivery, so an import knows the earlier ones by their reasons.
const (
	reasonStart = "import of "
	reasonDate  = " as of "
)

// A Source is the file that is imported.
type Source struct {
	Name  string
	AsOf  time.Time // when its counts were true if it is Dated, and otherwise the latest that can be
	Dated bool
}

func (src Source) reason() string {
	reason := fmt.Sprintf("%s%q", reasonStart, src.Name)
	if src.Dated {
		reason += reasonDate + src.AsOf.UTC().Format(time.RFC3339Nano)
	}
	return reason
}

// importOf returns the time of the file that made an entry, and false if none did.
func importOf(entry inventoryclient.Entry) (Source, bool) {
	if entry.Kind != "adjusted" || !strings.HasPrefix(entry.Reason, reasonStart+`"`) {
		return Source{}, false
	}
	afterName := entry.Reason[strings.LastIndex(entry.Reason, `"`)+1:]
	asOf, err := time.Parse(time.RFC3339, strings.TrimPrefix(afterName, reasonDate))
	switch {
	case err != nil:
		return Source{AsOf: entry.At}, true
	case asOf.After(entry.At): // the service took it to mean now
		asOf = entry.At
	}
	return Source{AsOf: asOf, Dated: true}, true
}

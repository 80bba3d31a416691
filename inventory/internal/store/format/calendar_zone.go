package format

import (
	"fmt"
	"regexp"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// ianaName leaves out a host's own files, such as localtime, which differ among replicas.
var ianaName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// ParseZone returns the zone with a name such as Asia/Shanghai. It reads the host's time-zone
// files, or else the copy in the program, so that the rules never have to.
func ParseZone(name string) (stock.Zone, error) {
	location, err := time.LoadLocation(name)
	if err != nil || !ianaName.MatchString(name) || name == "Local" {
		return stock.Zone{}, fmt.Errorf("%q is not a time zone such as Asia/Shanghai", name)
	}
	return stock.Zone{Location: location}, nil
}

// A zone is written as its name.
type zone stock.Zone

func (z *zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

func (z *zone) UnmarshalText(name []byte) error {
	parsed, err := ParseZone(string(name))
	*z = zone(parsed)
	return err
}

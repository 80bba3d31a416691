package auth

import (
	"testing"

	"github.com/lockstock/lockstock/tests/must"
)

func TestAKeyringThatHasHadKeysIsNeverEmptied(t *testing.T) {
	ring := must.Get(Keys{}.With("shop "+oldSecret+" admin", onlyCheckout)).Ring()
	ring.Replace(nil)
	if _, known := ring.Keys().identify("Bearer " + oldSecret); !known {
		t.Error("the ring has lost its key")
	}
}

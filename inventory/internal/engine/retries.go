package engine

import (
	"sync/atomic"
	"time"
)

// retrySpell is how long retries are expected after a sign of them.
const retrySpell = 10 * time.Second

// retries says whether a batch should look its keys up before it is decided.
//
// Safety does not depend on that: a key that was wrongly taken to be new fails the
// commit at the table's primary key, and the batch is decided again. So while all
// keys are new, the lookup is time under the lock that buys nothing.
type retries struct{ until atomic.Pointer[time.Time] }

// expect is for after a replay, and after a failure, which is what causes retries.
func (r *retries) expect() { r.until.Store(new(time.Now().Add(retrySpell))) }

func (r *retries) expected() bool {
	until := r.until.Load()
	return until != nil && time.Now().Before(*until)
}

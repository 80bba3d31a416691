package zklock

import "time"

// A pulse works out, from the heartbeats on one connection, when the leader last
// heard of the session, which is what its expiry counts from.
//
// An answer does not prove that, even an answer to a write. A follower only notes
// that the session was active, and passes that on when the leader next pings it,
// up to half a tick later, which is at most a quarter of a session's timeout. If
// the follower fails first, the leader never hears. So a beat counts only once the
// leader has answered another that was sent that much later. The ping came before
// that answer, and the follower's reply goes ahead of any request that follows.
type pulse struct {
	unreported []beat
}

type beat struct{ sent, answered time.Time }

// add records a beat. If that proves earlier ones, it returns a time at or before
// the leader's hearing of the latest of them.
func (p *pulse) add(sent, answered time.Time, timeout time.Duration) (heard time.Time, ok bool) {
	for len(p.unreported) > 0 && sent.Sub(p.unreported[0].answered) >= timeout/4 {
		heard, ok = p.unreported[0].sent, true
		p.unreported = p.unreported[1:]
	}
	p.unreported = append(p.unreported, beat{sent, answered})
	return heard, ok
}

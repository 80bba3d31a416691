// Package httplock is lockd's Go client, as a [lock.Driver].
//
// # Limits
//
// Order, fences and durability are those of the store behind lockd, and so is the
// namespace. HTTP adds these limits:
//
//   - A grant whose answer never arrives blocks others for its TTL, and so does
//     a waiter that vanishes without closing its connection.
//   - A holder hears of a forced release at its next renewal.
//   - A waiter goes to the back of the line when its replica fails or shuts down,
//     and once in 24 hours, which is the longest that lockd lets a request wait.
//     A replica that is killed leaves the old place in line for up to its TTL.
//   - Calls take about 1.3 s to leave a frozen replica. One that merely stalls for
//     a second, while another answers, is taken for frozen.
//   - A load balancer hides which replica is frozen, and may drop the answer to a
//     cancelled Acquire. List the replicas themselves where you can.
//
// # Waiting
//
// An Acquire that may wait outlasts a restart of lockd, and an outage of its store.
// Where other drivers return [lock.ErrUnavailable], it asks again, at most 2 s apart,
// until its wait is over or its context ends. [OnRetry] tells the caller of that.
//
// A Driver that lockd has never answered may have a mistyped URL, so there a wait of
// [lock.Forever] fails after 5 s. A request that may not wait is never repeated at the
// same replica.
//
// # Replicas
//
// Calls go to one replica until it fails, and then to the next. A replica that
// has requests outstanding is probed, once for all of them, because a long wait
// and a frozen replica are equally silent. A refused API key or certificate is
// reported as such, not as [lock.ErrUnavailable], and no other replica is tried.
//
// Redirects are not followed. The environment's proxy is used, except for
// loopback. No error quotes the API key or a lease id.
package httplock

package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"
)

const (
	// A request keeps several copies of its body, so bodies over smallBody
	// share largeBodies between them.
	smallBody   = 8 << 10
	largeBodies = 2 * maxBody
)

// Bound returns middleware that bounds the time and the memory of the routes under
// /v1. A request's context ends in time for an answer within timeout. Past
// maxRequests at once, or too many large bodies, the answer is a prompt 503. In an API
// from [New], a request counts only once its body has arrived.
func Bound(timeout time.Duration, maxRequests int) gin.HandlerFunc {
	requests, bytes := semaphore.NewWeighted(int64(maxRequests)), semaphore.NewWeighted(largeBodies)
	return func(c *gin.Context) {
		if !Versioned(c.FullPath()) {
			return
		}
		ctx, cancel := context.WithDeadline(c.Request.Context(), exchangeOf(c.Request.Context()).arrival.Add(timeout-timeout/20))
		defer cancel()
		c.Request = c.Request.WithContext(ctx)

		if !requests.TryAcquire(1) {
			shed(c, "too many requests are in progress")
			return
		}
		defer requests.Release(1)
		if size := bodySize(c.Request); size > smallBody {
			if !bytes.TryAcquire(size) {
				shed(c, "too many large requests are in progress")
				return
			}
			defer bytes.Release(size)
		}
		c.Next()
	}
}

// bodySize takes a body of unknown length for the largest. [New] has measured most.
func bodySize(r *http.Request) int64 {
	if r.ContentLength < 0 {
		return maxBody
	}
	return min(r.ContentLength, maxBody)
}

func shed(c *gin.Context, why string) {
	c.Header("Retry-After", "1")
	abort(c, http.StatusServiceUnavailable, why+"; this attempt changed nothing")
}

package inventoryclient

import "context"

// An Erasure counts the records that a user was removed from.
type Erasure struct {
	Orders   int64 `json:"orders"`
	Claims   int64 `json:"claims"`
	Bookings int64 `json:"bookings"`
}

// EraseUser removes a user's id, booking details and unique keys from everything stored. It returns
// [ErrInvalidState] while the user has a live hold or a coming booking.
//
// A long erasure takes several attempts. If they outlast [Config.Timeout], the error is
// [ErrOutcomeUnknown], and another call goes on from where this one stopped.
func (c *Client) EraseUser(ctx context.Context, userID string, opts ...Option) (*Erasure, error) {
	return post[Erasure](ctx, c, path("erasures"), map[string]string{"user_id": userID}, opts)
}

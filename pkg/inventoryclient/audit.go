package inventoryclient

import "context"

// An Audit is the service's check of its own data.
type Audit struct {
	OK         bool        `json:"ok"`
	Violations []Violation `json:"violations"`
}

// A Violation is a way in which the stored inventory contradicts itself.
type Violation struct {
	Resource string `json:"resource"`
	Rule     string `json:"rule"`
	Detail   string `json:"detail"`
}

// Audit checks one snapshot of the whole inventory.
func (c *Client) Audit(ctx context.Context) (*Audit, error) { return get[Audit](ctx, c, path("audit")) }

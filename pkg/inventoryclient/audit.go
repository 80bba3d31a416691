package inventoryclient

import (
	"context"
	"net/url"
	"strconv"
)

// An Audit is the service's check of its own data.
type Audit struct {
	OK         bool        `json:"ok"`
	Violations []Violation `json:"violations"`

	// Truncated means that the audit stopped at its limit of 1,000 violations, so there may be more.
	Truncated bool `json:"truncated,omitempty"`

	// NextCursor is set by [Client.AuditPage], on every page but the last.
	NextCursor string `json:"next_cursor,omitempty"`
}

// A Violation is a way in which the stored inventory contradicts itself.
type Violation struct {
	Resource string `json:"resource"`
	Rule     string `json:"rule"`
	Detail   string `json:"detail"`
}

// Audit checks one snapshot of the whole inventory. A large one can outlast the
// service's request timeout: check that with [Client.AuditPage].
func (c *Client) Audit(ctx context.Context) (*Audit, error) { return get[Audit](ctx, c, path("audit")) }

// AuditResource checks one product, coupon or calendar, by a name such as "product/42".
func (c *Client) AuditResource(ctx context.Context, resource string) (*Audit, error) {
	return get[Audit](ctx, c, path("audit")+"?"+url.Values{"resource": {resource}}.Encode())
}

// AuditPage checks up to limit resources, from 1 to 1,000, in order of name. The cursor
// is empty for the first page, and then the NextCursor of the page before.
func (c *Client) AuditPage(ctx context.Context, cursor string, limit int) (*Audit, error) {
	return get[Audit](ctx, c, path("audit")+"?"+url.Values{"cursor": {cursor}, "limit": {strconv.Itoa(limit)}}.Encode())
}

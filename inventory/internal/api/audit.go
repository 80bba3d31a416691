package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/httpapi"
)

const defaultAuditPage = 100

// An auditQuery with nothing set asks for everything, so it has no [httpapi.Paging], whose limit has a default.
type auditQuery struct {
	Resource stock.Resource `query:"resource" maxLength:"137" pattern:"^[a-z]+/." patternDescription:"a kind and an id, such as product/42" doc:"Check only this one."`
	Limit    int            `query:"limit" minimum:"1" maximum:"1000" doc:"Check only this many resources, in order of name."`
	Cursor   string         `query:"cursor" doc:"The next_cursor of the page before."`
}

type auditReport struct {
	OK         bool              `json:"ok"`
	Violations []stock.Violation `json:"violations"`
	Truncated  bool              `json:"truncated,omitzero" doc:"It is there if the audit stopped at its limit of 1,000 violations, so that there may be more."`
	httpapi.Next
}

func (s *server) addAudit() {
	query(s, huma.Operation{
		OperationID: "audit", Path: "/v1/audit", Tags: []string{"Audit"},
		Summary: "Check counts, ledger, orders, claims and bookings against each other, in one snapshot",
	}, s.audit)
}

func (s *server) audit(ctx context.Context, in *auditQuery) (out auditReport, err error) {
	switch paged := in.Limit > 0 || in.Cursor != ""; {
	case paged && in.Resource != "":
		return out, httpapi.Invalid("query.resource", "names one resource, and so takes no limit or cursor")
	case paged:
		out.Violations, out.NextCursor, err = s.Store.AuditPage(ctx, store.Page{Limit: cmp.Or(in.Limit, defaultAuditPage), Cursor: in.Cursor})
	case in.Resource != "":
		out.Violations, err = s.Store.AuditOne(ctx, in.Resource)
	default:
		out.Violations, err = s.Store.Audit(ctx)
	}
	out.OK, out.Truncated = len(out.Violations) == 0, stock.Truncated(out.Violations)
	return out, err
}

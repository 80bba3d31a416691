package api

// codes are those of the inventory's problems, for its OpenAPI document. A test in tests/manual
// compares them with the source.
var codes = []string{
	// The rules' refusals.
	"not_found", "invalid", "idempotency_mismatch", "already_exists", "version_conflict", "insufficient_stock", "stale_count",
	"not_published", "not_started", "ended", "limit_reached", "sold_out", "claim_unavailable", "claim_expired", "hold_expired", "invalid_state",
	"duplicate_key", "closed", "too_soon", "too_far", "too_late",

	"cursor_expired", "outcome_unknown",
}

// Package monitoring checks the alerts, the dashboard and docs/monitoring.md against
// what running services export.
package monitoring

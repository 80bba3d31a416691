// Package monitoring checks the alerts, the dashboard, the traces and docs/monitoring.md
// against what running services export.
package monitoring

// Package manual checks docs/ against the programs, and runs its walk-throughs as they
// are written.
package manual

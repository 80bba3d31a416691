// Package manual runs the walk-throughs in docs/ as they are written.
package manual

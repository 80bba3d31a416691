// Package importing tests and measures `inventory import` as a program, against a
// running inventory.
package importing

// Package e2e tests the inventory from outside, as real processes on real
// servers. The tests that need only Go are the ones without a build tag.
package e2e

// Package packages uses Lockstock from outside the checkout, in each way that it is
// handed out. It builds everything anew, so it has the tag dist: run make test-dist.
package packages

// Package overload measures replicas that are asked for more than they can give, or
// are given a job of one size and then of ten times it:
//
//	go test -run '^$' -bench . ./tests/overload
package overload

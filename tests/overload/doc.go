// Package overload measures one replica that is asked for more than it can give:
//
//	go test -run '^$' -bench . ./tests/overload
package overload

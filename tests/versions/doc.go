// Package versions tests the oldest and the newest version of each store, where `make test`
// has another. Run it with `make test-versions`.
package versions

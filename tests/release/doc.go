// Package release holds today's programs to the promises of the released ones, which
// it builds from git history. docs/upgrading.md lists those promises.
package release

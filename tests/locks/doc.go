// Package locks tests the lockd program from outside: its server over HTTP, and
// its commands as processes.
package locks

// Package clients runs one black-box suite on lockd's Go, Java and Node clients, against
// real lockd processes. Java and Node are tested as the packages that make clients builds.
//
// Each client has a small program in drivers. It reads one command a line, as JSON, and
// prints a line for each thing that happens. It has one lease at a time, and never exits
// of its own accord, so its end shows that nothing keeps the process alive.
//
//	op       does                                          prints
//	open     makes a client from urls, key, ca, cert, ...  opened
//	acquire  waits for names in the background             granted FENCE, and later perhaps lost
//	cancel   ends that wait                                cancelled
//	check    asks the lease whether it is held             held BOOL
//	release  releases it                                   released
//	once     runs once per period_ms                       ran FENCE, or skipped OWNER (held | MS_AGO)
//	append   has workers add their fences to a file        appended
//
// A failure is printed as "failed CODE: MESSAGE". The Java and Node drivers have a few more
// ops, for what only their language promises.
package clients

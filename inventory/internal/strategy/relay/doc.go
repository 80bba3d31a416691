// Package relay lets one replica, the hub, apply the commands that wait on the others.
//
// Left to themselves, replicas take turns at a product's lock, each with its own share of the
// crowd. More replicas then mean more and smaller batches, and a lower rate. So a replica that
// has a crowd passes its commands to the hub, where they join the hub's own queue, and a batch
// is the whole crowd again.
//
// Safety rests on none of this. The hub takes each product's lock and checks each commit as
// any replica does, and there may be two hubs or none. A command that the hub gives back, or
// leaves unanswered, takes a turn on its own replica under the same idempotency key.
//
// # Finding the hub
//
// The database has the hub's address and public key. A replica reads them only while it has a
// crowd. If there is no hub, or it is slow or cannot be reached, the replica opens a port and
// puts itself in that place. So there is no election and no heartbeat, and a quiet shop opens no port.
//
// # Trust
//
// Each process makes a key pair, whose private half never leaves it. Connections are TLS 1.3 with
// a certificate on both sides. A guest accepts only the hub's key, and the hub only a key that has
// just been written to its database. So whoever can send a command could also have made the
// change with SQL.
package relay

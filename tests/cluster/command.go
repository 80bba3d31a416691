package cluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// A Command is a server whose settings come from elsewhere, such as a manifest. It is
// for the caller to keep them on loopback.
type Command struct {
	Addr  string   // from [Cluster.ReserveAddr]
	Argv  []string // begins with inventory, lockd, etcd, redis-server or textbook, in any directory
	Env   []string
	Probe func(context.Context) error // returns nil once it has started
}

var commands = map[string]func() (string, error){
	"inventory": InventoryBinary, "lockd": LockdBinary, "etcd": buildEtcd, "redis-server": redisServer.find,
	"textbook": buildTextbook,
}

// RedisCLI returns the path of Redis's client, which comes with its server.
func RedisCLI() (string, error) {
	server, err := redisServer.find()
	return filepath.Join(filepath.Dir(server), "redis-cli"), err
}

// Prepare returns a process that has yet to be started.
func (c *Cluster) Prepare(cmd Command) (*Process, error) {
	name := filepath.Base(cmd.Argv[0])
	find, ok := commands[name]
	if !ok {
		return nil, fmt.Errorf("%s is not a program that a cluster runs", cmd.Argv[0])
	}
	binary, err := find()
	if err != nil {
		return nil, err
	}
	p, err := c.newProcess(name)
	if err != nil {
		return nil, err
	}
	p.Addr, p.argv, p.flags, p.env, p.probe = cmd.Addr, []string{binary}, cmd.Argv[1:], cmd.Env, cmd.Probe
	return p, nil
}

package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
)

const loopback = "127.0.0.1"

// Ports come from below the range that kernels hand to clients (from 32768 on
// Linux, 49152 on macOS), so none is taken while its server is down.
const (
	firstPort = 12000
	lastPort  = 32000
)

// ReserveAddr returns a free loopback TCP address that no cluster, in this
// program or another, hands out again before this one is closed.
func (c *Cluster) ReserveAddr() (string, error) {
	var err error
	for range 100 {
		addr := fmt.Sprintf("%s:%d", loopback, firstPort+rand.IntN(lastPort-firstPort))
		if err = c.reserve(addr); err == nil {
			return addr, nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// reserve holds the UDP port of the same number, as a lock that works across
// programs and users and dies with its holder.
func (c *Cluster) reserve(addr string) error {
	claim, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	probe, err := net.Listen("tcp", addr)
	if err != nil {
		return errors.Join(err, claim.Close())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ports = append(c.ports, claim)
	return probe.Close()
}

func (p *Process) port() string { return strings.TrimPrefix(p.Addr, loopback+":") }

package cluster

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
)

// Redis starts n independent nodes. Each logs a write before it answers, so its
// data survives a kill. The flags override the defaults.
func (c *Cluster) Redis(ctx context.Context, n int, flags ...string) (Group, error) {
	return c.redis(ctx, n, nil, flags)
}

// redis starts nodes that speak only TLS if there is a client's TLS to probe them with.
func (c *Cluster) redis(ctx context.Context, n int, secure *tls.Config, flags []string) (Group, error) {
	server, err := redisServer.find()
	if err != nil {
		return nil, err
	}
	nodes, err := c.newGroup("redis", n)
	if err != nil {
		return nil, err
	}
	for _, p := range nodes {
		p.argv = append([]string{
			server, "--bind", loopback, "--port", p.port(),
			"--save", "", "--appendonly", "yes", "--appendfsync", "no",
		}, flags...)
		if secure != nil {
			p.argv = append(p.argv, "--port", "0", "--tls-port", p.port())
		}
		p.probe = redisProbe(p.Addr, secure)
	}
	return nodes, nodes.Start(ctx)
}

func redisProbe(addr string, secure *tls.Config) func(context.Context) error {
	dial := new(net.Dialer).DialContext
	if secure != nil {
		dial = (&tls.Dialer{Config: secure}).DialContext
	}
	return func(ctx context.Context) error {
		conn, err := dial(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
			return err
		}
		reply, err := bufio.NewReader(conn).ReadString('\n')
		if err == nil && reply != "+PONG\r\n" && !strings.HasPrefix(reply, "-NOAUTH") {
			return fmt.Errorf("PING: %q", reply)
		}
		return err
	}
}

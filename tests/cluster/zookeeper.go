package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// zooKeeperSettings allow sessions from two ticks up to the longest that a lease needs.
const zooKeeperSettings = `tickTime=200
initLimit=150
syncLimit=25
maxSessionTimeout=7200000
maxClientCnxns=0
admin.enableServer=false
preAllocSize=4096
`

// ZooKeeper starts a standalone server, or an ensemble of n members, whose
// addresses are their client addresses. The settings are lines of zoo.cfg, and
// override the defaults.
func (c *Cluster) ZooKeeper(ctx context.Context, n int, settings ...string) (Group, error) {
	java, err := javaRuntime.find()
	if err != nil {
		return nil, err
	}
	classpath, err := zooKeeperClasspath()
	if err != nil {
		return nil, err
	}
	members, err := c.newGroup("zookeeper", n)
	if err != nil {
		return nil, err
	}
	roster, err := c.zooKeeperRoster(n)
	if err != nil {
		return nil, err
	}
	for i, p := range members {
		config := fmt.Sprintf("%s%sdataDir=%s\nclientPortAddress=%s\nclientPort=%s\n%s\n",
			zooKeeperSettings, roster, p.Dir, loopback, p.port(), strings.Join(settings, "\n"))
		p.prepare = func(context.Context) error {
			if err := os.WriteFile(filepath.Join(p.Dir, "myid"), []byte(strconv.Itoa(i+1)), 0o600); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(p.Dir, "zoo.cfg"), []byte(config), 0o600)
		}
		p.argv = []string{
			java, "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
			"-Djava.net.preferIPv4Stack=true", "-Dzookeeper.jmx.log4j.disable=true",
			"-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
			"-cp", classpath, "org.apache.zookeeper.server.quorum.QuorumPeerMain", "./zoo.cfg",
		}
		p.probe = zooKeeperProbe(p.Addr)
	}
	return members, members.Start(ctx)
}

// zooKeeperRoster gives each member a port for following and one for elections.
// A server with no roster stands alone.
func (c *Cluster) zooKeeperRoster(n int) (string, error) {
	if n == 1 {
		return "", nil
	}
	var roster strings.Builder
	for i := range n {
		following, err := c.ReserveAddr()
		if err != nil {
			return "", err
		}
		elections, err := c.ReserveAddr()
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&roster, "server.%d=%s%s\n", i+1, following, strings.TrimPrefix(elections, loopback))
	}
	return roster.String(), nil
}

// ZooKeeperMode returns "standalone", "leader" or "follower" for a server that
// is serving clients.
func ZooKeeperMode(ctx context.Context, addr string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(reply)) {
		if mode, ok := strings.CutPrefix(line, "Mode: "); ok {
			return strings.TrimSpace(mode), nil
		}
	}
	return "", fmt.Errorf("srvr: %q", reply)
}

func zooKeeperProbe(addr string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := ZooKeeperMode(ctx, addr)
		return err
	}
}

package doctor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

// ZooKeeper returns a check that each server answers. It has no setting that makes a finding.
func ZooKeeper(servers []string) []Check {
	var checks []Check
	for _, addr := range servers {
		checks = append(checks, Check{store: "zookeeper at " + addr, every: seldom, look: func(ctx context.Context, n *notes) error {
			switch line, err := askZooKeeper(ctx, addr); {
			case err != nil:
				return errors.Join(err, ctx.Err())
			case strings.Contains(line, "whitelist"):
				n.cannotTell("", "The server answers, but srvr is not in its 4lw.commands.whitelist, so it does not say whether it has a quorum.")
			case !strings.HasPrefix(line, "Zookeeper version"):
				return fmt.Errorf("it answered %q", line)
			}
			return nil
		}})
	}
	return checks
}

// askZooKeeper returns the first line of the answer to srvr. The driver would open a
// session, and create its namespace.
func askZooKeeper(ctx context.Context, addr string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return "", err
	}
	line, _, err := bufio.NewReader(conn).ReadLine()
	return string(line), err
}

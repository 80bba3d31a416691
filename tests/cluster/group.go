package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
)

// A Group is the nodes, members or replicas of one service.
type Group []*Process

// Addrs returns each process's host:port.
func (g Group) Addrs() []string {
	addrs := make([]string, len(g))
	for i, p := range g {
		addrs[i] = p.Addr
	}
	return addrs
}

// Start starts processes that have ended, all at once, and waits until all are
// ready.
func (g Group) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, p := range g {
		if err := p.launch(ctx); err != nil {
			return fmt.Errorf("start %v: %w", p, err)
		}
	}
	for _, p := range g {
		if err := p.awaitReady(ctx); err != nil {
			return fmt.Errorf("start %v: %w", p, err)
		}
	}
	return nil
}

// newGroup returns n processes that lack only their commands and their probes.
func (c *Cluster) newGroup(name string, n int) (Group, error) {
	g := make(Group, n)
	for i := range g {
		var err error
		if g[i], err = c.newProcess(name); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// httpProbe returns a probe that wants 200 from a path.
func httpProbe(addr, path string) func(context.Context) error { return httpsProbe(addr, path, nil) }

func origin(addr string, secure *tls.Config) string {
	if secure != nil {
		return "https://" + addr
	}
	return "http://" + addr
}

// httpsProbe is httpProbe with a client's TLS, unless that is nil.
func httpsProbe(addr, path string, secure *tls.Config) func(context.Context) error {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: secure}}
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, origin(addr, secure)+path, http.NoBody)
		if err != nil {
			return err
		}
		req.Close = true // an idle connection would look like a leak to goleak
		res, err := client.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", path, res.Status)
		}
		return nil
	}
}

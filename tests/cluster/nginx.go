package cluster

import (
	"bytes"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"text/template"
)

//go:embed nginx.conf
var nginxConf string

var nginxTemplate = template.Must(template.New("nginx.conf").Parse(nginxConf))

// Nginx starts a round-robin load balancer in front of the addresses. It passes
// over one that refuses connections, but never sends a POST twice.
func (c *Cluster) Nginx(ctx context.Context, upstreams ...string) (*Process, error) {
	server, err := nginxServer.find()
	if err != nil {
		return nil, err
	}
	p, err := c.newProcess("nginx")
	if err != nil {
		return nil, err
	}
	var conf bytes.Buffer
	if err := nginxTemplate.Execute(&conf, struct {
		Addr      string
		Upstreams []string
	}{p.Addr, upstreams}); err != nil {
		return nil, err
	}
	path := filepath.Join(p.Dir, "nginx.conf")
	p.argv = []string{server, "-p", p.Dir, "-c", path, "-e", "stderr"}
	p.prepare = func(context.Context) error { return os.WriteFile(path, conf.Bytes(), 0o600) }
	p.probe = httpProbe(p.Addr, "/nginx-ready")
	return p, p.Start(ctx)
}

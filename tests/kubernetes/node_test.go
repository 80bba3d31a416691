//go:build !short

package kubernetes

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// A node does a kubelet's work, with processes for containers.
type node struct {
	*network
	configMaps, secrets map[string]map[string]string
}

func newNode(o *operator, pods []pod) *node {
	n := &node{
		network:    &network{o, pods, list[service](o, "services"), list[policy](o, "networkpolicies"), map[podPort]string{}},
		configMaps: map[string]map[string]string{},
		secrets:    map[string]map[string]string{},
	}
	for _, c := range list[configMap](o, "configmaps") {
		n.configMaps[c.Metadata.Name] = c.Data
	}
	n.readSecrets()
	return n
}

func (n *node) readSecrets() {
	for _, s := range list[secret](n.operator, "secrets") {
		n.secrets[s.Metadata.Name] = map[string]string{}
		for key, value := range s.Data {
			n.secrets[s.Metadata.Name][key] = string(value)
		}
	}
}

// need returns what a Pod cannot start without.
func need[T any](n *node, from map[string]T, name string) T {
	value, ok := from[name]
	if !ok {
		n.Fatalf("a Pod needs %q, which is not among %v", name, slices.Sorted(maps.Keys(from)))
	}
	return value
}

func (n *node) environment(p pod) map[string]string {
	env := map[string]string{}
	for _, source := range p.container().EnvFrom {
		from, ref := n.configMaps, source.ConfigMapRef
		if ref == nil {
			from, ref = n.secrets, source.SecretRef
		}
		for key, value := range need(n, from, ref.Name) {
			env[source.Prefix+key] = value
		}
	}
	for _, v := range p.container().Env {
		switch ref := v.ValueFrom.SecretKeyRef; {
		case ref != nil:
			env[v.Name] = need(n, need(n, n.secrets, ref.Name), ref.Key)
		case v.ValueFrom.FieldRef.FieldPath == "metadata.name":
			env[v.Name] = p.Metadata.Name
		default:
			env[v.Name] = v.Value
		}
	}
	return env
}

func (n *node) files(v volume) map[string]string {
	switch {
	case v.ConfigMap != nil:
		return need(n, n.configMaps, v.ConfigMap.Name)
	case v.Secret == nil, v.Secret.Optional && n.secrets[v.Secret.SecretName] == nil:
		return nil
	}
	all := need(n, n.secrets, v.Secret.SecretName)
	if v.Secret.Items == nil {
		return all
	}
	chosen := map[string]string{}
	for _, item := range v.Secret.Items {
		chosen[item.Path] = need(n, all, item.Key)
	}
	return chosen
}

// mount writes a Pod's volumes into a new directory. It returns what turns the paths and
// addresses in the Pod's settings into the process's.
func (n *node) mount(p pod) (localize func(string) string) {
	root, err := n.cluster.TempDir()
	must.OK(n.T, err)
	var moves []string
	for _, m := range p.container().VolumeMounts {
		must.Equal(n.T, "a subPath, which a kubelet would never update", m.SubPath, "")
		moves = append(moves, m.MountPath, filepath.Join(root, m.Name))
	}
	paths := strings.NewReplacer(moves...)
	localize = func(text string) string { return paths.Replace(n.swap(p, text)) }
	for _, v := range p.Spec.Volumes {
		must.OK(n.T, os.Mkdir(filepath.Join(root, v.Name), 0o700))
		for name, text := range n.files(v) {
			must.OK(n.T, os.WriteFile(filepath.Join(root, v.Name, name), []byte(localize(text)), 0o600))
		}
	}
	return localize
}

var reference = regexp.MustCompile(`\$\(\w+\)`)

// A process is a Pod that runs.
type process struct {
	*cluster.Process
	live, ready func(context.Context) error
}

// command returns a Pod's command line and environment, as its process needs them.
func (n *node) command(p pod) (argv, env []string) {
	c, variables, localize := p.container(), n.environment(p), n.mount(p)
	for _, arg := range slices.Concat(c.Command, c.Args) {
		arg = reference.ReplaceAllStringFunc(arg, func(ref string) string { return need(n, variables, strings.Trim(ref, "$()")) })
		argv = append(argv, localize(arg))
	}
	for _, prefix := range []string{"KUBERNETES", "INVENTORY", "LOCKD"} {
		for key, value := range n.serviceLinks(prefix) {
			env = append(env, key+"="+value)
		}
	}
	for key, value := range variables {
		env = append(env, key+"="+localize(value))
	}
	return argv, env
}

// prepare returns a process whose start waits for its liveness probe, if it has one.
func (n *node) prepare(p pod) process {
	c, cmd := p.container(), cluster.Command{Addr: n.mainAddr(p)}
	cmd.Argv, cmd.Env = n.command(p)
	if p.app() == "redis" { // which by default listens everywhere
		host, port, _ := net.SplitHostPort(cmd.Addr)
		cmd.Argv = append(cmd.Argv, "--bind", host, "--port", port)
	}

	run := process{live: n.prober(p, c.LivenessProbe, cmd.Env), ready: n.prober(p, c.ReadinessProbe, cmd.Env)}
	cmd.Probe = run.live
	var err error
	run.Process, err = n.cluster.Prepare(cmd)
	must.OK(n.T, err)
	return run
}

func (n *node) prober(p pod, spec *probe, env []string) func(context.Context) error {
	if spec == nil {
		return func(context.Context) error { return nil }
	}
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(spec.TimeoutSeconds)*time.Second)
		defer cancel()
		switch {
		case spec.HTTPGet != nil:
			return get(ctx, spec.HTTPGet.Scheme, n.addr(p, spec.HTTPGet.Port), spec.HTTPGet.Path)
		case spec.TCPSocket != nil:
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", n.addr(p, spec.TCPSocket.Port))
			if err != nil {
				return err
			}
			return conn.Close()
		default:
			_, err := redisCLI(ctx, n.mainAddr(p), env, spec.Exec.Command...)
			return err
		}
	}
}

// redisCLI runs a command line that begins with redis-cli.
func redisCLI(ctx context.Context, addr string, env []string, argv ...string) (string, error) {
	cli, err := cluster.RedisCLI()
	if err != nil {
		return "", err
	}
	if argv[0] != filepath.Base(cli) {
		return "", fmt.Errorf("cannot run %s", argv[0])
	}
	cmd := exec.CommandContext(ctx, cli, append([]string{"-u", "redis://" + addr}, argv[1:]...)...)
	cmd.Env = env
	said, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w: %s", argv, err, said)
	}
	return string(said), nil
}

// get checks no certificate, as a kubelet's probe does not.
func get(ctx context.Context, scheme, addr, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+addr+path, nil)
	if err != nil {
		return err
	}
	transport := http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s %s", request.URL, answer.Status, body)
	}
	return err
}

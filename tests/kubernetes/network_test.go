//go:build !short

package kubernetes

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstock/lockstock/tests/must"
)

// A network stands in for the cluster's DNS, Services and NetworkPolicies.
type network struct {
	*operator
	pods     []pod
	services []service
	policies []policy
	addrs    map[podPort]string // on loopback
}

type podPort struct {
	pod  string
	port int
}

// addr returns where a Pod's port, given by name or number, is on loopback.
func (n *network) addr(p pod, ref any) string {
	key := podPort{p.Metadata.Name, p.port(ref)}
	if key.port == 0 {
		n.Fatalf("%s has no port %v", key.pod, ref)
	}
	if n.addrs[key] == "" {
		n.addrs[key] = n.unusedAddr()
	}
	return n.addrs[key]
}

func (n *network) mainAddr(p pod) string { return n.addr(p, p.container().Ports[0].Name) }

func (n *network) unusedAddr() string {
	addr, err := n.cluster.ReserveAddr()
	must.OK(n.T, err)
	return addr
}

type endpoint struct {
	pod  pod
	port int
}

// resolve returns what a Service's name, or a Pod's name under a headless one, leads to.
func (n *network) resolve(host string, port int) (found []endpoint) {
	for _, s := range n.services {
		for _, p := range n.pods {
			name := s.Metadata.Name
			ownName := s.Spec.ClusterIP == "None" && p.Spec.Subdomain == name && host == p.Spec.Hostname+"."+name
			for _, served := range s.Spec.Ports {
				if s.selects(p) && served.Port == port && (host == name || ownName) {
					found = append(found, endpoint{p, p.port(served.TargetPort)})
				}
			}
		}
	}
	return found
}

var hostPort = regexp.MustCompile(`[\w.-]*:\d{4,5}\b`)

// swap puts loopback in the place of each address in a Pod's settings. An address that
// the Pod could not reach in a cluster ends the test.
func (n *network) swap(from pod, text string) string {
	return hostPort.ReplaceAllStringFunc(text, func(addr string) string {
		host, digits, _ := net.SplitHostPort(addr)
		port, _ := strconv.Atoi(digits)
		switch to := n.resolve(host, port); {
		case host == "0.0.0.0":
			return n.addr(from, port)
		case host == "127.0.0.1" && n.sends(from, endpoint{port: port}): // an external server
			return addr
		case len(to) == 1 && (to[0].pod.Metadata.Name == from.Metadata.Name || n.connects(from, to[0])):
			return n.addr(to[0].pod, to[0].port)
		case host == "inventory" && len(to) > 0 && n.connects(from, to[0]): // any replica will do
			return n.addr(to[0].pod, to[0].port)
		}
		n.Fatalf("%s cannot reach %s", from.Metadata.Name, addr)
		return ""
	})
}

func (n *network) connects(from pod, to endpoint) bool {
	return n.sends(from, to) && n.admits(to, func(p peer) bool { return p.PodSelector.matches(from.Metadata.Labels) })
}

func (n *network) sends(from pod, to endpoint) bool {
	matches := func(p peer) bool { return p.PodSelector.matches(to.pod.Metadata.Labels) }
	return n.allows(from, "Egress", matches, to)
}

func (n *network) admits(to endpoint, from func(peer) bool) bool {
	return n.allows(to.pod, "Ingress", from, to)
}

// allows is true if a rule allows it, or if no policy covers the Pod in that direction.
func (n *network) allows(subject pod, direction string, matches func(peer) bool, to endpoint) bool {
	covered := false
	for _, p := range n.policies {
		if !slices.Contains(p.Spec.PolicyTypes, direction) || !p.Spec.PodSelector.matches(subject.Metadata.Labels) {
			continue
		}
		covered = true
		rules := map[string][]rule{"Ingress": p.Spec.Ingress, "Egress": p.Spec.Egress}[direction]
		if slices.ContainsFunc(rules, func(r rule) bool { return r.allows(matches, to.pod, to.port) }) {
			return true
		}
	}
	return !covered
}

// reachable returns the addresses behind a Service that are open to a namespace with the labels.
func (n *network) reachable(labels map[string]string, name string, port int) (addrs []string) {
	for _, to := range n.resolve(name, port) {
		if n.admits(to, func(p peer) bool { return p.NamespaceSelector.matches(labels) }) {
			addrs = append(addrs, n.addr(to.pod, to.port))
		}
	}
	return addrs
}

// serviceLinks returns the variables that a kubelet injects for a Service, unless the
// Pod declines them. They lead nowhere.
func (n *network) serviceLinks(prefix string) map[string]string {
	addr := n.unusedAddr()
	host, port, _ := net.SplitHostPort(addr)
	link := fmt.Sprintf("%s_PORT_%s_TCP", prefix, port)
	return map[string]string{
		prefix + "_SERVICE_HOST": host, prefix + "_SERVICE_PORT": port, prefix + "_SERVICE_PORT_HTTP": port,
		prefix + "_PORT": "tcp://" + addr, link: "tcp://" + addr,
		link + "_PROTO": "tcp", link + "_PORT": port, link + "_ADDR": host,
	}
}

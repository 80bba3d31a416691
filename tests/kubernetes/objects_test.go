//go:build !short

package kubernetes

import (
	"fmt"
	"slices"
	"strings"
)

// These are the fields that the tests read of Kubernetes' objects.

type metadata struct {
	Name, GenerateName  string
	Labels, Annotations map[string]string
}

type pod struct {
	Metadata metadata
	Spec     struct {
		Hostname, Subdomain string
		Containers          [1]container
		Volumes             []volume
	}
}

func (p pod) app() string          { return p.container().Name }
func (p pod) container() container { return p.Spec.Containers[0] }

// workload returns the name of the Pod's Deployment or StatefulSet.
func (p pod) workload() string {
	owner := strings.TrimSuffix(p.Metadata.GenerateName, "-")
	return strings.TrimSuffix(owner, "-"+p.Metadata.Labels["pod-template-hash"])
}

// port returns the number of one of the Pod's ports, given its name or number, or else 0.
func (p pod) port(ref any) int {
	for _, port := range p.container().Ports {
		if ref == port.Name || fmt.Sprint(ref) == fmt.Sprint(port.ContainerPort) {
			return port.ContainerPort
		}
	}
	return 0
}

type container struct {
	Name, Image   string
	Command, Args []string
	EnvFrom       []struct {
		Prefix                  string
		ConfigMapRef, SecretRef *struct{ Name string }
	}
	Env []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef *struct{ Name, Key string }
			FieldRef     struct{ FieldPath string }
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath, SubPath string }
	LivenessProbe, ReadinessProbe *probe
}

type probe struct {
	HTTPGet *struct {
		Scheme, Path string
		Port         any
	}
	TCPSocket      *struct{ Port any }
	Exec           *struct{ Command []string }
	TimeoutSeconds int
}

type volume struct {
	Name      string
	ConfigMap *struct{ Name string }
	Secret    *struct {
		SecretName string
		Optional   bool
		Items      []struct{ Key, Path string }
	}
}

type configMap struct {
	Metadata metadata
	Data     map[string]string
}

type secret struct {
	Metadata metadata
	Data     map[string][]byte
}

type service struct {
	Metadata metadata
	Spec     struct {
		ClusterIP string
		Selector  map[string]string
		Ports     []struct {
			Port       int
			TargetPort any
		}
	}
}

func (s service) selects(p pod) bool { return (&selector{s.Spec.Selector}).matches(p.Metadata.Labels) }

type budget struct {
	Metadata metadata
	Status   struct{ DesiredHealthy int }
}

type selector struct{ MatchLabels map[string]string }

func (s *selector) matches(labels map[string]string) bool {
	if s == nil {
		return false
	}
	for key, value := range s.MatchLabels {
		if labels[key] != value {
			return false
		}
	}
	return true
}

type policy struct {
	Spec struct {
		PodSelector     selector
		PolicyTypes     []string
		Ingress, Egress []rule
	}
}

type rule struct {
	From, To []peer
	Ports    []rulePort
}

type peer struct{ PodSelector, NamespaceSelector *selector }

type rulePort struct {
	Protocol string
	Port     any
}

// allows reports whether the rule lets TCP pass, with a peer that matches, to a port of
// a Pod. The zero Pod is a server outside the cluster.
func (r rule) allows(matches func(peer) bool, to pod, port int) bool {
	peers := slices.Concat(r.From, r.To)
	opens := func(p rulePort) bool { return p.Protocol == "TCP" && (p.Port == nil || to.port(p.Port) == port) }
	return (peers == nil || slices.ContainsFunc(peers, matches)) && (r.Ports == nil || slices.ContainsFunc(r.Ports, opens))
}

package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// A ControlPlane is a Kubernetes with no scheduler and no node. It admits objects and
// creates their Pods, which never run. Its one client may do anything.
type ControlPlane struct {
	Kubectl    string // the program's path
	Kubeconfig string
}

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {client-certificate: %q, client-key: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

// Kubernetes starts an etcd, a kube-apiserver, and a kube-controller-manager with the
// controllers of workloads.
func (c *Cluster) Kubernetes(ctx context.Context) (ControlPlane, error) {
	server, err := kubeAPIServer.find()
	if err != nil {
		return ControlPlane{}, err
	}
	certs, err := c.NewCerts()
	if err != nil {
		return ControlPlane{}, err
	}
	secure, err := certs.Client.Client()
	if err != nil {
		return ControlPlane{}, err
	}
	etcd, err := c.Etcd(ctx, 1, "--unsafe-no-fsync")
	if err != nil {
		return ControlPlane{}, err
	}
	parts, err := c.newGroup("kubernetes", 2)
	if err != nil {
		return ControlPlane{}, err
	}
	api, controllers, bin := parts[0], parts[1], filepath.Dir(server)
	plane := ControlPlane{Kubectl: filepath.Join(bin, "kubectl"), Kubeconfig: filepath.Join(api.Dir, "kubeconfig")}
	config := fmt.Appendf(nil, kubeconfig, api.Addr, certs.Client.CA, certs.Client.Cert, certs.Client.Key)
	if err := os.WriteFile(plane.Kubeconfig, config, 0o600); err != nil {
		return ControlPlane{}, err
	}

	api.argv = []string{
		server, "--etcd-servers=" + origin(etcd[0].Addr, nil), "--client-ca-file=" + certs.Server.CA,
		"--advertise-address=" + loopback, "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file=" + certs.Server.Cert, "--service-account-signing-key-file=" + certs.Server.Key,
	}
	api.probe = httpsProbe(api.Addr, "/readyz", secure)
	controllers.argv = []string{
		filepath.Join(bin, "kube-controller-manager"), "--kubeconfig=" + plane.Kubeconfig, "--leader-elect=false",
		// Without these, inside a Pod it would turn to that Pod's cluster.
		"--authentication-kubeconfig=" + plane.Kubeconfig, "--authorization-kubeconfig=" + plane.Kubeconfig, "--authentication-skip-lookup",
		"--controllers=deployment,replicaset,statefulset,job,serviceaccount,disruption,horizontalpodautoscaling",
		"--horizontal-pod-autoscaler-sync-period=1s",
	}
	controllers.probe = httpsProbe(controllers.Addr, "/healthz", secure)
	for _, p := range parts {
		p.SetFlags("--bind-address="+loopback, "--secure-port="+p.port(), "--tls-cert-file="+certs.Server.Cert, "--tls-private-key-file="+certs.Server.Key)
		if err := p.Start(ctx); err != nil {
			return ControlPlane{}, err
		}
	}
	return plane, nil
}

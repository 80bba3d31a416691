// Package kubernetes follows docs/deploy.md against a real Kubernetes control plane,
// and then runs the Pods that it creates as processes on loopback.
package kubernetes

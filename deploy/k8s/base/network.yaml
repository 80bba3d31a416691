# Nothing gets in, and only DNS gets out, unless another policy allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: # to any address, since a node's DNS cache is no Pod
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: service}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {lockstock/client: "true"}
      ports:
        - port: http
  egress:
    - to: # each store's own policy says which service it admits
        - podSelector:
            matchLabels: {app.kubernetes.io/component: store}

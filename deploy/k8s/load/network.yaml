apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: load
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: load}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: inventory}
      ports:
        - port: http
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: inventory-from-load
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: inventory}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: load}
      ports:
        - port: http

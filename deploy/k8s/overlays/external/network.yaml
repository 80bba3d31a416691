# The stores could be anywhere. To narrow this, give the rule their ports and a `to`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: external-stores
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: service}
  policyTypes: [Egress]
  egress:
    - ports:
        - protocol: TCP

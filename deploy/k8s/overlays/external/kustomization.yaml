# Your own MySQL and lock store. The Secrets database and lock-store say where they are.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

resources:
  - ../../base
  - network.yaml

patches:
  - target: {kind: Deployment}
    patch: |-
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: store-tls, secret: {secretName: store-tls, optional: true}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: store-tls, mountPath: /etc/lockstock/tls, readOnly: true}

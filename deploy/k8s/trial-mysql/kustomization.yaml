# One MySQL for trying Lockstock out. It has no replica and no backup.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - mysql.yaml

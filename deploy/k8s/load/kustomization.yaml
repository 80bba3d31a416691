# A flash sale against the inventory's Service. Apply it after an overlay: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

images:
  - name: lockstock
    newName: lockstock

resources:
  - job.yaml
  - network.yaml

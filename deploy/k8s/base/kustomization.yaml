# Both services, without their stores. Apply an overlay: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

images:
  - name: lockstock
    newName: lockstock

resources:
  - namespace.yaml
  - inventory.yaml
  - lockd.yaml
  - network.yaml

# A generated name ends in a hash, so a changed setting replaces the Pods.
configMapGenerator:
  - name: inventory
    files: [config/inventory.yaml]
  - name: lockd
    files: [config/lockd.yaml]
  - name: lock-store # where the locks are, for both services; an overlay fills it

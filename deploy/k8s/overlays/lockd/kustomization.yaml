# lockd alone, on your own lock store. The Secret lock-store says where that is.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

resources:
  - ../external

patches:
  - target: {name: inventory} # of every kind, whichever the patch names
    patch: |-
      $patch: delete
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: inventory}

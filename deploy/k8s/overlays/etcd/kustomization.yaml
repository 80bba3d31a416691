# Locks on an etcd of three members, and a MySQL for trying it out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

resources:
  - ../../base
  - ../../trial-mysql
  - etcd.yaml

configMapGenerator:
  - name: lock-store
    behavior: merge
    literals:
      - LOCK_BACKEND=etcd
      - LOCK_ENDPOINTS=etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379

secretGenerator:
  - name: lock-store # empty: this etcd has no login, and only its NetworkPolicy guards it

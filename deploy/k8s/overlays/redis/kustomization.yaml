# Locks on three independent Redis nodes, and a MySQL for trying it out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstock

resources:
  - ../../base
  - ../../trial-mysql
  - redis.yaml

configMapGenerator:
  - name: lock-store
    behavior: merge
    literals:
      - LOCK_BACKEND=redis
      - LOCK_ENDPOINTS=redis-0.redis:6379,redis-1.redis:6379,redis-2.redis:6379

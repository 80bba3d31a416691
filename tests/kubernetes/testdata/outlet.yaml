# The inventory alone, on an etcd and a MySQL that both want a client certificate.
image: {repository: registry.example.com/shop/lockstock, tag: v1}
imagePullSecrets: [{name: registry}]
lockStore:
  backend: etcd
  namespace: outlet
  endpoints: ["ETCD"]
  username: {secret: lock-store}
  password: {secret: lock-store}
  tls: {secret: lock-store-tls, clientCertificate: true}
lockd: {enabled: false}
inventory:
  replicas: 2
  autoscaling: {enabled: false}
  apiKeys: {secret: api-keys}
  database:
    dsn: {secret: outlet, key: url}
    tls: {secret: lock-store-tls, clientCertificate: true}
  service: {port: 80}
podLabels: {team: sales, app.kubernetes.io/instance: shop} # the second must not win
podAnnotations: {owner: ops}
podSecurityContext: {runAsUser: null, runAsGroup: null}
serviceAccountName: outlet
priorityClassName: checkout
nodeSelector: {pool: steady}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: rack
        labelSelector: {matchLabels: {team: sales}}

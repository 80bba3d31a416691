# docs/deploy.md has examples. A value that is commented out has no default.
# Each `secret` is the name of an existing Secret in the release's namespace, and `key` is a key in it.

image:
  # repository: registry.example.com/shop/lockstock   # required
  # tag: v1                                           # required; may end in @sha256:…
  pullPolicy: IfNotPresent
imagePullSecrets: [] # such as [{name: registry}]

# Where both services keep their locks.
lockStore:
  # backend: mysql   # required: mysql, redis or etcd

  # Releases with the same store and the same namespace share their locks.
  namespace: lockstock

  # For mysql. lockd requires it. Without it, the inventory keeps its locks in its own database.
  dsn:
    # secret: database
    key: dsn

  # For redis and etcd: every node, and a login if they want one.
  # endpoints: [redis-1:6379, redis-2:6379, redis-3:6379]
  username:
    # secret: lock-store
    key: username
  password:
    # secret: lock-store
    key: password

  tls:
    # secret: lock-store-tls   # turns TLS on, and has the CA to trust as ca.crt
    clientCertificate: false # whether it also has a tls.crt and a tls.key to show

lockd:
  enabled: true
  replicas: 2
  apiKeys:
    # secret: api-keys   # required
    key: lockd
  tls: {}
    # secret: lockd-tls   # turns HTTPS on, and has tls.crt and tls.key
  service:
    type: ClusterIP
    port: 7070
    annotations: {}
  args: [] # more flags from docs/configuration.md, such as [--max-waiters=10000]
  env: [] # as in a container, such as [{name: OTEL_SERVICE_NAME, value: locks}]
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi} # none on CPU: a throttled holder keeps others waiting
  shutdownDelaySeconds: 5 # until every node has stopped sending requests to a Pod
  terminationGracePeriodSeconds: 30 # over that delay + --request-timeout + 11 s

# Its values mean the same as lockd's. Only database and autoscaling are its own.
inventory:
  enabled: true
  replicas: 3 # with autoscaling, the fewest
  autoscaling:
    enabled: true
    maxReplicas: 8 # each may open 48 connections to MySQL
    targetCPUUtilizationPercentage: 80
  database: # MySQL or MariaDB
    dsn:
      # secret: database   # required
      key: dsn
    readDSN: # of a MySQL replica that may answer GETs
      # secret: database
      key: read-dsn
    tls: # as for the lock store
      # secret: database-tls
      clientCertificate: false
  apiKeys:
    # secret: api-keys   # required
    key: inventory
  tls: {}
    # secret: inventory-tls
  service:
    type: ClusterIP
    port: 8080
    annotations: {}
  args: []
  env: []
    # Webhooks have secrets, so their list comes from a Secret. docs/deploy.md shows how to make it.
    # - name: INVENTORY_WEBHOOKS
    #   valueFrom: {secretKeyRef: {name: webhooks, key: list}}
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 512Mi}
  shutdownDelaySeconds: 5
  terminationGracePeriodSeconds: 30

# These go to the Pods of both services.
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532 # set this and the group to null where the cluster assigns them
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
serviceAccountName: "" # an existing one; its token is not mounted
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

apiVersion: apps/v1
kind: Deployment
metadata:
  name: lockd
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: lockd}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lockd
        app.kubernetes.io/component: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7070"
        prometheus.io/path: /metrics
    spec:
      terminationGracePeriodSeconds: 30 # over shutdown_delay + request_timeout + 11s
      automountServiceAccountToken: false
      enableServiceLinks: false # they would begin with LOCKD_, as the settings do
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: lockd}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: lockd}
      containers:
        - name: lockd
          image: lockstock
          command: [lockd]
          args: [serve, --config=/etc/lockstock/config/lockd.yaml]
          envFrom:
            - prefix: LOCKD_
              configMapRef: {name: lock-store}
            - prefix: LOCKD_
              secretRef: {name: lock-store}
          ports:
            - {name: http, containerPort: 7070}
          # The port opens before the stores answer, so no startup probe is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi} # none on CPU: a throttled holder keeps others waiting
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/lockstock/config, readOnly: true}
            - {name: keys, mountPath: /etc/lockstock/keys, readOnly: true}
      volumes:
        - name: config
          configMap: {name: lockd}
        - name: keys
          secret:
            secretName: api-keys
            items: [{key: lockd, path: lockd}]
---
apiVersion: v1
kind: Service
metadata:
  name: lockd
spec:
  selector: {app.kubernetes.io/name: lockd}
  ports:
    - {name: http, port: 7070, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lockd
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a store's outage would block every drain
  selector:
    matchLabels: {app.kubernetes.io/name: lockd}

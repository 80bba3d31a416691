apiVersion: apps/v1
kind: Deployment
metadata:
  name: inventory
spec:
  # The autoscaler keeps 3 replicas or more. A number here would undo its work at each apply.
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: inventory}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: inventory
        app.kubernetes.io/component: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /metrics
    spec:
      terminationGracePeriodSeconds: 30 # over shutdown_delay + request_timeout + 11s
      automountServiceAccountToken: false
      enableServiceLinks: false # they would begin with INVENTORY_, as the settings do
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
            matchLabels: {app.kubernetes.io/name: inventory}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: inventory}
      containers:
        - name: inventory
          image: lockstock
          command: [inventory]
          args: [serve, --config=/etc/lockstock/config/inventory.yaml]
          envFrom:
            - prefix: INVENTORY_
              configMapRef: {name: lock-store}
            - prefix: INVENTORY_
              secretRef: {name: lock-store}
            - prefix: INVENTORY_
              secretRef: {name: database}
          ports:
            - {name: http, containerPort: 8080}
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
            requests: {cpu: 500m, memory: 256Mi}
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
          configMap: {name: inventory}
        - name: keys
          secret:
            secretName: api-keys
            items: [{key: inventory, path: inventory}]
---
apiVersion: v1
kind: Service
metadata:
  name: inventory
spec:
  selector: {app.kubernetes.io/name: inventory}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inventory
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a store's outage would block every drain
  selector:
    matchLabels: {app.kubernetes.io/name: inventory}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: inventory
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: inventory}
  minReplicas: 3
  maxReplicas: 8 # each may open 48 connections to MySQL
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}

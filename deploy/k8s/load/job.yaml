apiVersion: batch/v1
kind: Job
metadata:
  name: load
spec:
  backoffLimit: 0 # a second sale could hide the first one's verdict
  activeDeadlineSeconds: 600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: load
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60 # for the last answers, and the report
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: load
          image: lockstock
          command: [inventory]
          args:
            - load
            - --server=http://inventory:8080
            - --buyers=2000
            - --stock=1000
          envFrom:
            - prefix: INVENTORY_
              secretRef: {name: load}
          resources:
            requests: {cpu: 500m, memory: 64Mi}
            limits: {memory: 256Mi} # none on CPU: throttling would show as latency
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}

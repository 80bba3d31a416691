apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mysql
spec:
  serviceName: mysql
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mysql}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mysql
        app.kubernetes.io/component: store
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mysql
          image: mysql:8.4
          args:
            - --datadir=/var/lib/mysql/data # a new volume may have a lost+found
            - --max-connections=500
          env:
            - {name: MYSQL_DATABASE, value: inventory}
            - {name: MYSQL_USER, value: inventory}
            - name: MYSQL_PASSWORD
              valueFrom:
                secretKeyRef: {name: mysql, key: password}
            - {name: MYSQL_ROOT_HOST, value: localhost}
            - name: MYSQL_ROOT_PASSWORD # a random one would be logged
              valueFrom:
                secretKeyRef: {name: mysql, key: root-password}
          ports:
            - {name: mysql, containerPort: 3306}
          readinessProbe:
            tcpSocket: {port: mysql} # closed until the image has made the user
            periodSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/mysql}
            - {name: run, mountPath: /var/run/mysqld}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: mysql
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: mysql}
  ports:
    - {name: mysql, port: 3306}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mysql
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: mysql}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: inventory}
      ports:
        - port: 3306

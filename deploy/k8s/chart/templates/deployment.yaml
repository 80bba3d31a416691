{{- range $name, $service := include "lockstock.services" . | fromYaml }}
{{- $this := list $ $name }}
{{- $port := get (dict "inventory" 8080 "lockd" 7070) $name }}
{{- $scheme := include "lockstock.scheme" $service }}
{{- $locks := $.Values.lockStore }}

{{- /* Credentials by their variables' names, and the stores' TLS by their flags' prefixes. */}}
{{- $credentials := dict "LOCK_DSN" $locks.dsn "LOCK_USERNAME" $locks.username "LOCK_PASSWORD" $locks.password }}
{{- $storeTLS := dict }}
{{- if $locks.tls.secret }}
  {{- $_ := set $storeTLS "lock-tls" $locks.tls }}
{{- end }}
{{- with .database }}
  {{- $_ := set $credentials "DB_DSN" .dsn }}
  {{- $_ := set $credentials "DB_READ_DSN" (.readDSN | default dict) }}
  {{- if .tls.secret }}
    {{- $_ := set $storeTLS "db-tls" .tls }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lockstock.metadata" $this | nindent 2 }}
spec:
  {{- if not (.autoscaling).enabled }}{{/* or each upgrade would undo the autoscaler's work */}}
  replicas: {{ .replicas }}
  {{- end }}
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "lockstock.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "lockstock.selector" $this | fromYaml) ($.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/scheme" $scheme "prometheus.io/port" (toString $port) "prometheus.io/path" "/metrics" }}
        {{- mergeOverwrite $scrape ($.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: {{ .terminationGracePeriodSeconds }}
      automountServiceAccountToken: false
      enableServiceLinks: false # they could begin as the settings do
      securityContext:
        {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick $.Values "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "lockstock.selector" $this | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ printf "%s:%s" $.Values.image.repository $.Values.image.tag | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [{{ $name }}]
          args:
            - serve
            - --listen=0.0.0.0:{{ $port }}
            - --shutdown-delay={{ .shutdownDelaySeconds }}s
            - --api-keys-file=/etc/lockstock/keys/{{ $name }}
            {{- if .tls.secret }}
            - --tls-cert=/etc/lockstock/tls/tls.crt
            - --tls-key=/etc/lockstock/tls/tls.key
            {{- end }}
            {{- if .database }}
            - --db-driver=mysql
            {{- end }}
            - --lock-backend={{ $locks.backend }}
            - --lock-namespace={{ $locks.namespace }}
            {{- with $locks.endpoints }}
            - {{ join "," . | printf "--lock-endpoints=%s" | quote }}
            {{- end }}
            {{- range $prefix, $tls := $storeTLS }}
            - --{{ $prefix }}-ca=/etc/lockstock/{{ $prefix }}/ca.crt
            {{- if $tls.clientCertificate }}
            - --{{ $prefix }}-cert=/etc/lockstock/{{ $prefix }}/tls.crt
            - --{{ $prefix }}-key=/etc/lockstock/{{ $prefix }}/tls.key
            {{- end }}
            {{- end }}
            {{- range .args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- range $variable, $from := $credentials }}
            {{- if $from.secret }}
            - name: {{ upper $name }}_{{ $variable }}
              valueFrom:
                secretKeyRef: {name: {{ quote $from.secret }}, key: {{ quote $from.key }}}
            {{- end }}
            {{- end }}
            {{- with .env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: {{ $scheme }}, containerPort: {{ $port }}}
          # The port opens before the stores answer, so no startup probe is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # Whole directories, because a kubelet never updates a file that is mounted with subPath.
          volumeMounts:
            - {name: keys, mountPath: /etc/lockstock/keys, readOnly: true}
            {{- if .tls.secret }}
            - {name: tls, mountPath: /etc/lockstock/tls, readOnly: true}
            {{- end }}
            {{- range $prefix, $_ := $storeTLS }}
            - {name: {{ $prefix }}, mountPath: /etc/lockstock/{{ $prefix }}, readOnly: true}
            {{- end }}
      volumes:
        - name: keys
          secret:
            secretName: {{ quote .apiKeys.secret }}
            items:
              - {key: {{ quote .apiKeys.key }}, path: {{ $name }}}
        {{- with .tls.secret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
        {{- end }}
        {{- range $prefix, $tls := $storeTLS }}
        - name: {{ $prefix }}
          secret:
            secretName: {{ quote $tls.secret }}
            items:
              - {key: ca.crt, path: ca.crt}
              {{- if $tls.clientCertificate }}
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
              {{- end }}
        {{- end }}
{{- end }}

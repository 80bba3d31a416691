{{- /* Values that contradict each other or expose a credential. A schema could refuse them, but not say why. */}}
{{- $services := include "lockstock.services" . | fromYaml }}
{{- if not $services }}
  {{- fail "lockd.enabled and inventory.enabled are both false, so there is nothing to install" }}
{{- end }}

{{- with .Values.lockStore }}
  {{- if and (eq .backend "mysql") (or .endpoints .username.secret .password.secret) }}
    {{- fail "lockStore: mysql takes its address and login from dsn, so leave out endpoints, username and password" }}
  {{- else if and (ne .backend "mysql") .dsn.secret }}
    {{- fail (printf "lockStore.dsn is for mysql, but the backend is %s" .backend) }}
  {{- else if contains "@" (join "," .endpoints) }}
    {{- fail "lockStore.endpoints has a login: put it in a Secret, and name that in lockStore.username and lockStore.password" }}
  {{- end }}
{{- end }}

{{- with $services.inventory }}
  {{- if and .autoscaling.enabled (or (lt (int .replicas) 1) (gt (int .replicas) (int .autoscaling.maxReplicas))) }}
    {{- fail "inventory.replicas must be from 1 to inventory.autoscaling.maxReplicas, unless autoscaling is turned off" }}
  {{- end }}
{{- end }}

{{- $ownFlags := "^--(listen|shutdown-delay|api-keys.*|no-auth|tls-.*|lock-(backend|namespace|endpoints)|db-(driver|read-dsn)|(lock|db)-(dsn|username|password|tls-.*))$" }}
{{- range $name, $service := $services }}
  {{- if le (int .terminationGracePeriodSeconds) (int .shutdownDelaySeconds) }}
    {{- fail (printf "%s.terminationGracePeriodSeconds must be over shutdownDelaySeconds, or a Pod is killed while it serves" $name) }}
  {{- end }}

  {{- $flags := list }}
  {{- $texts := .args | default list }}
  {{- range .args }}
    {{- $flags = regexFind "^--[a-z-]+" . | append $flags }}
  {{- end }}
  {{- range .env }}
    {{- $flags = .name | replace (printf "%s_" (upper $name)) "--" | replace "_" "-" | lower | append $flags }}
    {{- $texts = .value | default "" | append $texts }}
  {{- end }}

  {{- range $flags }}
    {{- if eq . "--tls-client-ca" }}
      {{- fail (printf "%s cannot have --tls-client-ca, because its probes show no client certificate" $name) }}
    {{- else if regexMatch $ownFlags . }}
      {{- fail (printf "%[1]s.args or %[1]s.env sets %[2]s, which the chart decides: see values.yaml" $name .) }}
    {{- end }}
  {{- end }}
  {{- range $texts }}
    {{- if regexMatch "://[^/]*@" . }}
      {{- fail (printf "%[1]s.args or %[1]s.env has a URL with a login: put it in a Secret, and use valueFrom in %[1]s.env" $name) }}
    {{- else if contains "whsec_" . }}
      {{- fail (printf "%[1]s.args or %[1]s.env has a webhook's secret: put it in a Secret, and use valueFrom in %[1]s.env" $name) }}
    {{- end }}
  {{- end }}
{{- end }}

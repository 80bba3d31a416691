{{/* The enabled services' values, by their names. */}}
{{- define "lockstock.services" -}}
{{- range $name := list "inventory" "lockd" }}
{{- if (get $.Values $name).enabled }}
{{ pick $.Values $name | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* The scheme that a service speaks, given its values. */}}
{{- define "lockstock.scheme" -}}
{{ if .tls.secret }}https{{ else }}http{{ end }}
{{- end }}

{{/* The rest take a list of the root context and a service's name. */}}

{{/* A release's name has at most 53 characters, so this fits in a Service's 63. */}}
{{- define "lockstock.name" -}}
{{ (first .).Release.Name }}-{{ last . }}
{{- end }}

{{- define "lockstock.selector" -}}
app.kubernetes.io/name: lockstock
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "lockstock.metadata" -}}
{{- $root := first . -}}
name: {{ include "lockstock.name" . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "lockstock.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  helm.sh/chart: {{ $root.Chart.Name }}-{{ $root.Chart.Version | replace "+" "_" }}
{{- end }}

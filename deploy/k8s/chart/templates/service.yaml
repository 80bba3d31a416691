{{- range $name, $service := include "lockstock.services" . | fromYaml }}
{{- $this := list $ $name }}
{{- $scheme := include "lockstock.scheme" $service }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lockstock.metadata" $this | nindent 2 }}
  {{- with .service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .service.type }}
  selector:
    {{- include "lockstock.selector" $this | nindent 4 }}
  ports:
    - {name: {{ $scheme }}, port: {{ .service.port }}, targetPort: {{ $scheme }}}
{{- end }}
